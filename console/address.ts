import { useEffect, useState } from 'preact/hooks';

// In the tab's own storage, which outlasts a refresh and nothing else.
const TOKEN_KEY = 'toolpack.token';

/** What the fragment of the page's URL says: `#/VIEW/ITEM`, or `#token=TOKEN` in the link that opens the console. */
export interface Address {
  readonly token: string;
  readonly view: string;
  readonly item: string;
}

export const linkTo = (view: string, item = ''): string => `#/${view}${item && `/${item}`}`;

export function useAddress(): [address: Address, setToken: (token: string) => void, signOut: () => void] {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => {
    const update = (): void => setAddress(readAddress());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  const setToken = (token: string): void => {
    sessionStorage.setItem(TOKEN_KEY, token);
    setAddress(readAddress());
  };
  const signOut = (): void => {
    // Drafts go too: the next person may use the same tab.
    sessionStorage.clear();
    history.replaceState(null, '', location.pathname);
    setAddress(readAddress());
  };
  return [address, setToken, signOut];
}

function readAddress(): Address {
  // A token may have a plus in it, and never means a space by that.
  const given = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (given !== null) {
    sessionStorage.setItem(TOKEN_KEY, given);
    history.replaceState(null, '', location.pathname);
  }
  const [, view = 'agents', item = ''] = location.hash.split('/');
  return { token: sessionStorage.getItem(TOKEN_KEY) ?? '', view, item };
}
