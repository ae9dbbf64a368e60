/**
 * Returns a click handler that ignores the second click of a double click, which may land on the
 * button that the first has put in its place.
 */
export function onFirstClick(handle: (event: MouseEvent) => void) {
  return (event: MouseEvent) => {
    if (event.detail <= 1) handle(event);
  };
}
