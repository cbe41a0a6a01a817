export async function pagesOf(bytes: Uint8Array): Promise<string[]> {
  // Later versions of unpdf need Node 22.
  const { extractText, getDocumentProxy } = await import('unpdf');
  // PDF.js prints its warnings, which would end up in a command's output. Its errors cannot cross threads as they are.
  const document = await getDocumentProxy(bytes, { verbosity: 0 }).catch(({ message }: Error) => {
    throw new Error(message);
  });
  try {
    return (await extractText(document)).text.map((page) => page.trim());
  } finally {
    await document.loadingTask.destroy();
  }
}
