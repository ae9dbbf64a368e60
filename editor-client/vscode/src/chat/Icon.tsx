const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";

const PATHS = {
  ask: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.6 1.6c-.6.3-.8.6-.8 1.2M8 11.2v.1`,
  blocked: `${RING}M3.8 3.8l8.4 8.4`,
  check: "M3 8.5l3.2 3.2L13 4.5",
  chevron: "M6 4l4 4-4 4",
  context: "M3.5 2h6l3 3v9h-9zM8 6.5v5M5.5 9h5",
  cross: "M4 4l8 8M12 4l-8 8",
  error: `${RING}M6 6l4 4M10 6l-4 4`,
  hook: "M11.3 1.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM11.3 4.5v6.2a3.65 3.65 0 0 1-7.3 0V7.3l2.3 2.4",
  info: `${RING}M8 7.5V11M8 5v.1`,
  message: "M2 3h12v8H7.5l-3 2.7V11H2z",
  onward: "M3 4l4 4-4 4M9 4l4 4-4 4",
  pencil: "M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4L12 6.5",
  repeat: "M13.3 9.3A5.5 5.5 0 1 1 12.6 5M13 2v3.2H9.8",
  send: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  spinner: "M8 2.5A5.5 5.5 0 0 1 13.5 8 5.5 5.5 0 0 1 8 13.5 5.5 5.5 0 0 1 2.5 8",
  stop: "M4 4h8v8H4z",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.5v3.2M8 11.6v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon ${name}-icon`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
