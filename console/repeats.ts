/**
 * Makes a double click on a button, or a held Enter, act once. The work is often done before the repeat comes, which
 * would then do it again, or press whatever has taken the button's place.
 */
export function ignoreRepeats(): void {
  const ignore = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (click: MouseEvent): unknown =>
    click.detail > 1 && (click.target as Element).closest('button') && ignore(click);
  const onKey = (press: KeyboardEvent): unknown =>
    press.key === 'Enter' && press.repeat && !press.shiftKey && ignore(press);
  addEventListener('click', onClick, { capture: true });
  addEventListener('keydown', onKey, { capture: true });
}
