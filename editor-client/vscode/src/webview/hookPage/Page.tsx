import { useState } from "preact/hooks";
import type { PageButton, PageSection, PageText } from "../../protocol";
import type { ToHookPage } from "../../shared/hookPage";
import { revealHidden, revealReordering } from "../../shared/plainText";
import { onFirstClick } from "../components/clicks";
import { Icon } from "../components/Icon";

interface Pressing extends Pick<ToHookPage, "pressed"> {
  press: (id: string) => void;
}

const ICONS = { good: "pass", warning: "warning", bad: "error" };

export function Page({ page, ...pressing }: ToHookPage & Pressing) {
  const { title, lines, buttons, sections, progress } = page;
  return (
    <main>
      <h1>{revealHidden(title)}</h1>
      <div role="status">
        <Lines lines={lines} />
      </div>
      {progress && (
        <label class="progress">
          <progress value={progress.total > 1 ? progress.done : undefined} max={progress.total} />
          {progress.done.toLocaleString("en")} of {progress.total.toLocaleString("en")} done
        </label>
      )}
      <Buttons buttons={buttons} {...pressing} />
      {sections.map((section, index) => (
        <Section key={index} section={section} {...pressing} />
      ))}
    </main>
  );
}

function Section({ section, ...pressing }: { section: PageSection } & Pressing) {
  const { title, tone, aside, lines, buttons, texts } = section;
  const [isOpen, setOpen] = useState(section.isOpen);
  const heading = (
    <>
      <Icon name={ICONS[tone]} />
      <span class="title">
        <b>{revealHidden(title)}</b> <small>{revealHidden(aside)}</small>
      </span>
    </>
  );
  if (lines.length + texts.length === 0) {
    return (
      <section class="heading" data-tone={tone}>
        {heading}
        <Buttons buttons={buttons} {...pressing} />
      </section>
    );
  }
  return (
    <section data-tone={tone}>
      <button class="heading" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {heading}
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      {isOpen && (
        <div class="inside">
          <Lines lines={lines} />
          <Buttons buttons={buttons} {...pressing} />
          {texts.map((text, index) => (
            <Text key={index} {...text} />
          ))}
        </div>
      )}
    </section>
  );
}

function Lines({ lines }: { lines: string[] }) {
  return (
    <>
      {lines.map((line, index) => (
        <p key={index}>{revealReordering(line)}</p>
      ))}
    </>
  );
}

function Text({ name, text }: PageText) {
  return (
    <div class="stream">
      <small>
        {revealHidden(name)}
        {!text && " is empty"}
      </small>
      {text && <pre>{revealHidden(text)}</pre>}
    </div>
  );
}

function Buttons({ buttons, pressed, press }: { buttons: PageButton[] } & Pressing) {
  const groups = [...new Set(buttons.map(({ group }) => group))];
  return (
    <>
      {groups.map((group) => (
        <div key={group} class="buttons" role="group" aria-label={group}>
          {group && <span>{group}</span>}
          {buttons
            .filter((button) => button.group === group)
            .map(({ id, label }) => (
              <button
                key={id}
                class="secondary"
                aria-disabled={pressed.includes(id)}
                onClick={onFirstClick(() => press(id))}
              >
                {revealHidden(label)}
              </button>
            ))}
        </div>
      ))}
    </>
  );
}
