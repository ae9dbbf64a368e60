import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  contentOf,
  type Draft,
  EMPTY_DRAFT,
  holdsOnly,
  isSameAttachment,
  viewCommandIn,
  withContent,
  withoutAttachment,
  withRecalled,
  wordToComplete,
} from "../../shared/draft";
import { messageOf } from "../../shared/errors";
import type { Attachment, Completion, Content, ViewState } from "../../shared/messages";
import { IconButton } from "../components/Icon";
import { NotAttached } from "../components/NotAttached";
import { postToHost, runAction, useHostMessage } from "../host";
import type { Turn } from "../state/reducer";
import { earlierPrompts, maskedCountOf, tokensOf } from "../state/selectors";
import { Chips } from "./Chips";
import { Completions, useCompletions } from "./Completions";
import { ContextMeter } from "./ContextMeter";
import { Pickers } from "./Pickers";
import { StatusLine } from "./StatusLine";
import { imageBlock, transferred } from "./transfer";
import { useActiveFile } from "./useActiveFile";
import { useDraft } from "./useDraft";
import { useFocus } from "./useFocus";

interface Props {
  turns: Turn[];
  state: ViewState;
  firstDraft: Draft;
}

/** The prompt box, with its attachments, completions and buttons. */
export function Composer({ turns, state, firstDraft }: Props) {
  const { server, choice, activeFile, activeFileIs } = state;
  const status = server.phase === "running" ? server.status : undefined;
  const model = choice.model ?? status?.model;
  const effort = (choice.effort !== "default" && choice.effort) || status?.effort || "default";
  const isBusy = state.sending.length > 0 || turns.some(({ phase }) => phase !== "ended");
  const tokens = tokensOf(turns);

  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useDraft(firstDraft);
  const [problems, setProblems] = useState<string[]>([]);
  const [caret, setCaret] = useState(0);
  const { offered, dismiss } = useActiveFile(state);
  const { text } = draft;
  const whole = withContent(draft, offered && activeFileIs === "attached" ? [offered] : []);
  const isChosen = whole.attachments.some((one) => isSameAttachment(one, offered));
  const canSend = contentOf(draft).length > 0;

  const add = (content: Content) => setDraft((now) => withContent(now, content));
  const word = wordToComplete(text, caret);
  const completions = useCompletions(word, complete);

  useHostMessage("compose", ({ content }) => add(content));
  useHostMessage("takeBack", ({ content }) =>
    setDraft((now) => (holdsOnly(now, content) ? EMPTY_DRAFT : now)),
  );
  useFocus(box, !text && !canSend);
  useLayoutEffect(() => {
    const { style } = box.current!;
    style.height = "auto";
    if (text) style.height = `${box.current!.scrollHeight}px`;
  }, [draft]);

  function readBox() {
    const { value, selectionStart } = box.current!;
    setDraft((now) => ({ ...now, text: value }));
    setCaret(selectionStart);
  }

  function complete(item: Completion) {
    box.current!.setRangeText(`${item.word} `, caret - word!.length, caret, "end");
    readBox();
    if (item.attachment) add([item.attachment]);
  }

  function remove(attachment: Attachment) {
    if (isSameAttachment(attachment, activeFile)) dismiss();
    setDraft(withoutAttachment(draft, attachment));
    box.current!.focus();
  }

  /** Takes a paste or a drop that holds files, with any text that comes with them. */
  function takeFiles(event: Event, transfer: DataTransfer | null) {
    const { images, uris, text, problems } = transferred(transfer);
    if (images.length + uris.length + problems.length === 0) return;
    event.preventDefault();
    setProblems(problems);
    if (uris.length > 0) postToHost({ type: "attachUris", uris });
    const { selectionStart, selectionEnd } = box.current!;
    if (text) box.current!.setRangeText(text, selectionStart, selectionEnd, "end");
    readBox();
    for (const image of images) {
      imageBlock(image).then(
        (block) => add([block]),
        (error) => setProblems((now) => [...now, messageOf(error)]),
      );
    }
  }

  function send(steer: boolean) {
    if (!canSend) return;
    const takesActiveFile = !viewCommandIn(contentOf(draft));
    postToHost({
      type: "prompt",
      content: contentOf(takesActiveFile ? whole : draft),
      steer: (isBusy && steer) || undefined,
    });
    setDraft(EMPTY_DRAFT);
    setProblems([]);
    if (takesActiveFile && isChosen) dismiss();
    box.current!.focus();
  }

  /**
   * Shows the previous or next prompt, and returns whether it did. It does so only from an empty
   * box or an unchanged earlier prompt, so that no typing is lost.
   */
  function recall(step: 1 | -1): boolean {
    const prompts = [EMPTY_DRAFT, ...earlierPrompts(turns)];
    const index = prompts.findIndex((prompt) => prompt.text === text);
    const { selectionStart } = box.current!;
    const beyondCaret = step > 0 ? text.slice(0, selectionStart) : text.slice(selectionStart);
    const [shown, next] = [prompts[index], prompts[index + step]];
    if (!shown || !next || beyondCaret.includes("\n")) return false;
    setDraft(withRecalled(draft, shown, next));
    setCaret(0);
    return true;
  }

  function handleKey(event: KeyboardEvent): boolean {
    if (event.isComposing || event.shiftKey) return false;
    if (completions.handleKey(event)) return true;
    if (event.key === "ArrowUp") return recall(1);
    if (event.key === "ArrowDown") return recall(-1);
    if (event.key === "Enter") send(event.ctrlKey || event.metaKey);
    return event.key === "Enter";
  }

  const isListOpen = completions.items.length > 0;
  return (
    <>
      {(choice.model ? model?.startsWith("script/") : status?.isScripted) && (
        <p class="scripted">
          <b>Scripted model.</b> Its replies are written in advance. Tools and hooks really run.
        </p>
      )}
      <NotAttached problems={problems} />
      <div
        class="composer"
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => takeFiles(event, event.dataTransfer)}
      >
        <Completions {...completions} />
        <Chips
          attachments={whole.attachments}
          suggested={isChosen ? undefined : offered}
          isIgnored={activeFileIs === "ignored"}
          add={(attachment) => {
            add([attachment]);
            box.current!.focus();
          }}
          remove={remove}
        />
        <textarea
          ref={box}
          rows={2}
          aria-label="Prompt"
          aria-autocomplete="list"
          aria-controls={isListOpen ? "completions" : undefined}
          aria-activedescendant={isListOpen ? `completion-${completions.active}` : undefined}
          placeholder={isBusy ? "Queue a prompt, or steer" : "Ask anything. @ files, / commands"}
          value={text}
          onInput={readBox}
          onClick={readBox}
          onKeyUp={({ key }) => /^(ArrowLeft|ArrowRight|Home|End)$/.test(key) && readBox()}
          onKeyDown={(event) => handleKey(event) && event.preventDefault()}
          onPaste={(event) => takeFiles(event, event.clipboardData)}
        />
        <div class="controls">
          <Pickers mode={choice.mode ?? status?.mode} model={model} isBusy={isBusy} />
          <span class="spacer" />
          {tokens && !(isBusy && canSend) && <ContextMeter tokens={tokens} />}
          {isBusy && (
            <IconButton icon="stop-circle" label="Stop" onClick={() => runAction("stop")} />
          )}
          {isBusy && canSend && (
            <IconButton
              icon="indent"
              label="Steer"
              hint="Steer the running turn (Ctrl+Enter or ⌘Enter)"
              onClick={() => send(true)}
            />
          )}
          {(!isBusy || canSend) && (
            <IconButton
              icon="arrow-up"
              label={isBusy ? "Queue" : "Send"}
              hint={isBusy ? "Queue (Enter)" : "Send (Enter)"}
              disabled={!canSend}
              onClick={() => send(false)}
            />
          )}
        </div>
      </div>
      <StatusLine effort={effort} maskedCount={maskedCountOf(turns)} cost={state.cost} />
    </>
  );
}
