import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

const NEAR_END_PX = 40;

interface EndOfLog {
  readonly element: RefObject<HTMLDivElement | null>;
  onScroll(): void;
  follow(): void;
}

/** Keeps the end of a growing log in view, except while its reader has scrolled up. */
export function useEndOfLog(): EndOfLog {
  const element = useRef<HTMLDivElement>(null);
  const reader = useRef({ isFollowing: true, top: 0 }).current;
  const keepUp = (): void => {
    if (reader.isFollowing) element.current?.scrollTo({ top: element.current.scrollHeight });
  };
  useLayoutEffect(keepUp);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepUp);
    observer.observe(element.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);

  return {
    element,
    onScroll() {
      const { scrollHeight, scrollTop, clientHeight } = element.current as HTMLDivElement;
      // The event comes late, when the log may have grown again. Only a move upwards is surely the reader's.
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) reader.isFollowing = true;
      else if (scrollTop < reader.top) reader.isFollowing = false;
      reader.top = scrollTop;
    },
    follow() {
      reader.isFollowing = true;
    },
  };
}
