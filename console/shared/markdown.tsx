import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';

/** Longer text is shown as it is, since a reply is read anew as each part of it arrives. */
const LONGEST = 100_000;
const WEB = /^(https?:\/\/|mailto:)/i;

/** Builds elements from tokens, so nothing in `text` ever becomes markup. HTML in it is shown as text. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{parsed(text) ?? <p class="plain">{text}</p>}</div>, [text]);
}

/** Shows only an image that needs no request. Fetching one would tell its host whatever the address holds. */
export function Picture({ url, alt }: { url: string; alt?: string }): VNode {
  if (/^data:image\/(png|jpeg|gif|webp);/i.test(url)) return <img class="picture" src={url} alt={alt ?? ''} />;
  return <Link href={url}>{alt ? `Image: ${alt}` : 'Image'}</Link>;
}

/** An address that leads nowhere on the web, such as a file's path, is shown beside its text. */
function Link({ href, children }: { href: string; children: ComponentChildren }): VNode {
  if (WEB.test(href))
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    );
  // These hold a whole script or file, and name no place.
  if (/^(javascript:|data:|$)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <span>
      {children} (<code>{href}</code>)
    </span>
  );
}

function parsed(text: string): ComponentChildren {
  try {
    return text.length > LONGEST ? undefined : elementsOf(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // Nested too deeply for the lexer's stack.
    return undefined;
  }
}

const elementsOf = (tokens: readonly Token[]): ComponentChildren[] =>
  (tokens as MarkedToken[]).map((token, at) => elementOf(token, tokens[at - 1]));

/** Whether the marks around a span are rather part of the text: in 5~10, 2*3*4, a glob or `__init__`. */
const isMeantLiterally = ({ raw }: Token, previous?: Token): boolean =>
  /^~[^~]|^__\w+__$/.test(raw) || (previous?.type === 'text' && /[\w/]$/.test(previous.raw));

function elementOf(token: MarkedToken, previous?: Token): ComponentChildren {
  switch (token.type) {
    case 'paragraph':
      return <p>{elementsOf(token.tokens)}</p>;
    case 'heading':
      return h(`h${Math.min(token.depth + 1, 6)}`, null, elementsOf(token.tokens));
    case 'blockquote':
      return <blockquote>{elementsOf(token.tokens)}</blockquote>;
    case 'strong':
    case 'em':
    case 'del': {
      const mark = token.raw.slice(0, token.type === 'em' || /^~[^~]/.test(token.raw) ? 1 : 2);
      const inner = elementsOf(token.tokens);
      return isMeantLiterally(token, previous) ? [mark, inner, mark] : h(token.type, null, inner);
    }
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{elementsOf(token.items)}</ol>
      ) : (
        <ul>{elementsOf(token.items)}</ul>
      );
    case 'list_item': {
      const [number, before] = [token, previous].map((item) => /^\s*(\d+)/.exec(item?.raw ?? '')?.[1]);
      // A number that is only repeated asks to be counted up.
      return <li value={number === before ? undefined : number}>{elementsOf(token.tokens)}</li>;
    }
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'code':
      return [token.lang && <small class="fence">{token.lang}</small>, <pre>{token.text}</pre>];
    case 'codespan':
      return <code>{token.text}</code>;
    case 'table':
      return dropsCells(token) ? <pre>{token.raw.trimEnd()}</pre> : tableOf(token);
    case 'link':
      if (token.text.replaceAll('`', '') === token.href && !WEB.test(token.href)) return <code>{token.href}</code>;
      return [<Link href={decoded(token.href)}>{elementsOf(token.tokens)}</Link>, token.title && ` "${token.title}"`];
    case 'image':
      return [<Picture url={decoded(token.href)} alt={token.text} />, token.title && ` "${token.title}"`];
    case 'def':
      return <p class="plain">{token.raw.trimEnd()}</p>;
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

/** A table ignores the cells that a row has beyond its header's, as when a bar in code is not escaped. */
const dropsCells = ({ raw, header }: Tokens.Table): boolean =>
  raw.split('\n').some(
    (row) =>
      row
        .trim()
        .replace(/\\.|^\||\|$/g, '')
        .split('|').length > header.length,
  );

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
