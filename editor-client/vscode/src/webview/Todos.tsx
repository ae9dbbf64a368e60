import { Icon } from "./components/Icon";
import type { Todo } from "./state/selectors";

const STATUSES = {
  pending: { icon: "circle-large-outline", label: "To do" },
  in_progress: { icon: "arrow-circle-right", label: "In progress" },
  completed: { icon: "pass", label: "Done" },
};

export function Todos({ todos }: { todos: Todo[] }) {
  if (todos.length === 0) return null;
  const done = todos.filter(({ status }) => status === "completed").length;
  const current = todos.find(({ status }) => status === "in_progress");
  return (
    <details class="todos">
      <summary>
        <Icon name="chevron-right" />
        <span class="clipped">
          <b>
            To do {done}/{todos.length}
          </b>{" "}
          <span class="current">{current?.content}</span>
        </span>
      </summary>
      <ul>
        {todos.map(({ content, status }, index) => {
          const { icon, label } = STATUSES[status] ?? STATUSES.pending;
          return (
            <li key={index} data-status={status}>
              <Icon name={icon} />
              <span class="visually-hidden">{label}: </span>
              {content}
            </li>
          );
        })}
      </ul>
    </details>
  );
}
