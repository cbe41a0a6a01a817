import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';

/** Longer text is shown as it is, since a reply is read anew as each part of it arrives. */
const LONGEST = 100_000;

/** Builds elements from tokens, so nothing in `text` ever becomes markup. HTML in it is shown as text. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{parsed(text) ?? <p class="plain">{text}</p>}</div>, [text]);
}

/** Shows only an image that needs no request. Fetching one would tell its host whatever the address holds. */
export function Picture({ url, alt }: { url: string; alt?: string }): VNode {
  if (/^data:image\/(png|jpeg|gif|webp);/i.test(url)) return <img class="picture" src={url} alt={alt ?? ''} />;
  return <Link href={url}>{alt ? `Image: ${alt}` : 'Image'}</Link>;
}

function Link({ href, children }: { href: string; children: ComponentChildren }): VNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function parsed(text: string): ComponentChildren {
  try {
    return text.length > LONGEST ? undefined : elementsOf(Lexer.lex(text));
  } catch {
    // Nested too deeply for the lexer's stack.
    return undefined;
  }
}

const elementsOf = (tokens: readonly Token[]): ComponentChildren[] => (tokens as MarkedToken[]).map(elementOf);

function elementOf(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'paragraph':
      return <p>{elementsOf(token.tokens)}</p>;
    case 'heading':
      return h(`h${Math.min(token.depth + 1, 6)}`, null, elementsOf(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, elementsOf(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{elementsOf(token.items)}</ol>
      ) : (
        <ul>{elementsOf(token.items)}</ul>
      );
    case 'list_item':
      return <li>{elementsOf(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'code':
      return <pre>{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'table':
      return tableOf(token);
    case 'link':
      return <Link href={decoded(token.href)}>{elementsOf(token.tokens)}</Link>;
    case 'image':
      return <Picture url={decoded(token.href)} alt={token.text} />;
    case 'text':
      return token.tokens ? elementsOf(token.tokens) : decoded(token.text);
    case 'html':
      return token.block ? <p class="plain">{token.text.trimEnd()}</p> : token.text;
    case 'escape':
      return token.text;
    default:
      return null;
  }
}

function tableOf({ header, rows }: Tokens.Table): VNode {
  const rowOf = (cells: readonly Tokens.TableCell[]): VNode => (
    <tr>
      {cells.map(({ header, align, tokens }) =>
        h(header ? 'th' : 'td', { style: { textAlign: align } }, elementsOf(tokens)),
      )}
    </tr>
  );
  return (
    <table>
      <thead>{rowOf(header)}</thead>
      <tbody>{rows.map(rowOf)}</tbody>
    </table>
  );
}

/** The browser knows the names of the entities. It is given one at a time, and never a tag. */
const decoded = (text: string): string =>
  text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(entity, 'text/html').body.textContent || ' ',
  );
