import * as vscode from "vscode";
import type { Chat } from "../chats/chat";
import type { ChatManager } from "../chats/chatManager";
import { chatTitle } from "../shared/chatStates";
import { EMPTY_DRAFT, holdsOnly, withContent } from "../shared/draft";
import type { Content, FromChat, ViewState } from "../shared/messages";
import type { ChatView, ViewDependencies } from "./chatView";
import { SIDEBAR_VIEW, SidebarView } from "./sidebarView";
import { TAB_VIEW, TabView } from "./tabView";

interface Dependencies {
  assets: vscode.Uri;
  chats: ChatManager;
  state(chat: Chat): ViewState;
  receive(message: FromChat, view: ChatView): void;
  /** Another chat has come on screen. */
  shown(): void;
  changed(): void;
}

/** Knows which chat is where, for the life of the window. A chat is in one view at most. */
export class ChatViews {
  readonly sidebar: SidebarView;
  private tabs: TabView[] = [];
  private lastFocused?: ChatView;
  private readonly viewDeps: ViewDependencies;

  constructor(private readonly deps: Dependencies) {
    this.viewDeps = {
      assets: deps.assets,
      state: (chat) => deps.state(chat),
      draft: (chat) => deps.chats.draftOf(chat),
      visibilityChanged: () => deps.changed(),
      receive: (message, view) => {
        if (view.hasFocus) this.lastFocused = view;
        deps.receive(message, view);
      },
    };
    this.sidebar = new SidebarView(deps.chats.first, this.viewDeps);
  }

  get all(): ChatView[] {
    return [this.sidebar, ...this.tabs];
  }

  /** The view that has the keyboard, if any does. */
  get focused(): ChatView | undefined {
    return this.all.find(({ hasFocus }) => hasFocus);
  }

  /** The view that commands act on: of those on screen, the one that had the focus last. */
  get active(): ChatView {
    const visible = this.all.filter(({ isVisible }) => isVisible);
    return visible.find((view) => view === this.lastFocused) ?? visible[0] ?? this.sidebar;
  }

  register(): vscode.Disposable[] {
    return [
      vscode.window.registerWebviewViewProvider(SIDEBAR_VIEW, this.sidebar, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      vscode.window.registerWebviewPanelSerializer(TAB_VIEW, {
        deserializeWebviewPanel: (panel, state?: { chatId?: string }) =>
          Promise.resolve(this.restoreTab(panel, state?.chatId)),
      }),
    ];
  }

  of(chat?: Chat): ChatView | undefined {
    return this.all.find((view) => view.chat === chat);
  }

  /** Returns the chat's title if what it says could be taken for another chat's. */
  titleIfElsewhere(chat: Chat): string | undefined {
    return chat === this.active.chat ? undefined : chatTitle(chat.title);
  }

  /** Puts the chat in `view`, unless another view has it. Returns the view that has it then. */
  show(chat: Chat, view: ChatView = this.sidebar): ChatView {
    const holder = this.of(chat);
    if (holder) return holder;
    const left = view.chat;
    view.show(chat);
    this.onLeft(left);
    this.onShown(chat);
    return view;
  }

  /** Moves a chat to a tab of its own. If the sidebar had it, that gets a new chat. */
  openInTab(chat: Chat): void {
    const holder = this.of(chat);
    if (holder instanceof TabView) return holder.focus();
    holder?.show(this.deps.chats.create());
    this.addTab(TabView.createPanel(chat), chat);
  }

  /** Forgets a chat. A view that has it gets a new one. */
  remove(chat: Chat): void {
    const { chats } = this.deps;
    const holder = this.of(chat);
    if (holder) this.show(chats.create(), holder);
    chats.remove(chat);
    this.deps.changed();
  }

  /** Adds to a chat's draft, whether or not the chat is on screen. */
  compose(chat: Chat, content: Content): void {
    const { chats } = this.deps;
    chats.setDraft(chat, withContent(chats.draftOf(chat), content));
    this.of(chat)?.post({ type: "compose", content });
  }

  /** Empties a chat's draft, if it holds just this. */
  takeBack(chat: Chat, content: Content): void {
    const { chats } = this.deps;
    if (holdsOnly(chats.draftOf(chat), content)) chats.setDraft(chat, EMPTY_DRAFT);
    this.of(chat)?.post({ type: "takeBack", content });
  }

  /** Brings every view up to date. What is on screen counts as read, and what is not is freed. */
  update(): void {
    for (const view of this.all) {
      if (view.isVisible) view.chat.unread = undefined;
      view.update();
    }
    for (const chat of this.deps.chats.all) if (!chat.unread && !this.of(chat)) chat.unload();
    this.deps.chats.save(this.sidebar.chat);
  }

  private restoreTab(panel: vscode.WebviewPanel, chatId?: string): void {
    const chat = this.deps.chats.withId(chatId);
    if (chat && !this.of(chat)) this.addTab(panel, chat);
    else panel.dispose();
  }

  private addTab(panel: vscode.WebviewPanel, chat: Chat): void {
    const tab = new TabView(panel, chat, this.viewDeps);
    this.tabs.push(tab);
    panel.onDidDispose(() => {
      this.tabs = this.tabs.filter((other) => other !== tab);
      this.onLeft(tab.chat);
      this.deps.changed();
    });
    this.onShown(chat);
  }

  private onShown(chat: Chat): void {
    this.deps.chats.markUsed(chat);
    this.deps.shown();
    this.deps.changed();
  }

  private onLeft(chat: Chat): void {
    if (this.deps.chats.isBlank(chat)) this.deps.chats.remove(chat);
  }
}
