const HOOK =
  "M11.3 1.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM11.3 4.5v6.2a3.65 3.65 0 0 1-7.3 0V7.3l2.3 2.4";

/** The codicon of that name. */
export function Icon({ name }: { name: string }) {
  return <span class={`icon codicon codicon-${name}`} aria-hidden="true" />;
}

export function HookIcon() {
  return (
    <svg class="icon hook-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={HOOK} />
    </svg>
  );
}

interface ButtonProps {
  icon: string;
  label: string;
  /** The tooltip, if it should say more than the label. */
  hint?: string;
  class?: string;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ icon, label, hint, class: more = "", ...rest }: ButtonProps) {
  return (
    <button class={`icon-button ${more}`} aria-label={label} title={hint ?? label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
