/**
 * Knows whether a quick pick's active row was reached with the Up key alone, which wraps from the
 * first row to the last. In the prompt box, Up and Enter send an earlier prompt again.
 */
export class UpKeyTracker {
  isReachedByUp = false;
  private active = 0;

  constructor(private readonly rowCount: number) {}

  moveTo(index: number): void {
    if (index === this.active) return;
    const wraps = this.active === 0 && index === this.rowCount - 1;
    this.isReachedByUp = wraps || (this.isReachedByUp && index === this.active - 1);
    this.active = index;
  }
}
