import { Catalog } from "./catalog";
import type { Client } from "./client";
import { brand, button, drag, fill, h, iconButton, note } from "./dom";
import { Editor } from "./editor";
import { clamp } from "./format";
import { Importer } from "./importer";
import { Output } from "./output";
import { Runner } from "./runner";
import { History } from "./side_history";
import { Running } from "./side_running";
import { Tables } from "./side_tables";
import { quoteName } from "./sql";
import { Kept } from "./storage";
import { Tabs } from "./tabs";
import { toggleTheme } from "./theme";

const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** A first draft that works in any database, and writes nothing. */
const welcome = `-- Try it: run this and open the chart. Or drop a file on the page to import it.
SELECT ts, wave, avg(value) AS value
FROM (
  SELECT dateadd('s', x, '2025-01-01'::TIMESTAMP) AS ts, 'wave ' || x % 3 AS wave, sin(x / 4000.0 + x % 3) AS value
  FROM long_sequence(86400)
) TIMESTAMP(ts)
SAMPLE BY 5m;
`;

/** The page of a user who has signed in. It joins the parts, which know nothing of one another. */
export class Workbench {
  private readonly output = new Output();
  private readonly editor: Editor;
  private readonly runner: Runner;
  private readonly tables: Tables;
  private readonly history: History;
  private readonly importer: Importer;
  private readonly stop = button("Stop", () => this.runner.stop(), "stop", "danger");

  constructor(private readonly client: Client) {
    const catalog = new Catalog(client);
    const query = (table: string) => this.query(table);
    this.editor = new Editor(catalog, new Kept(`draft:${client.user}`, welcome), {
      "Mod-Enter": () => this.act("run"),
      "Mod-Shift-Enter": () => this.act("explain"),
    });
    this.tables = new Tables(catalog, { query, insert: (text) => this.editor.insert(text) });
    this.history = new History(client.user, (sql) => this.editor.open(sql));
    this.importer = new Importer(client, catalog, { query, changed: (table) => void this.tables.refresh(table) });
    this.runner = new Runner(client, this.editor, this.output, {
      busy: (busy) => this.stop.toggleAttribute("hidden", !busy),
      ran: (sql, outcome, failed) => this.history.add(sql, outcome, failed),
      wrote: () => void this.tables.refresh(),
    });
  }

  /** Takes over the page. */
  show(): void {
    const side = new Tabs({ Tables: this.tables, History: this.history, Running: new Running(this.client) });
    const aside = h("aside", {}, h("div", { class: "bar" }, brand()), side.element);
    const main = h("main", {}, this.toolbar(), this.editor.element, splitter(this.editor.element, "height"), this.output.element);
    const page = h("div", { class: "workbench" }, aside, splitter(aside, "width"), main, this.importer.element);
    this.acceptFiles(page);
    this.stop.hidden = true;
    fill(document.body, page);
    this.output.clear(
      note("No result yet", h("kbd", {}, `${modifier} Enter`), " runs the statement at the cursor, or the selection."),
    );
    this.editor.focus();
  }

  close(): void {
    this.runner.stop();
    this.importer.element.close(); // which aborts its upload
  }

  private toolbar(): HTMLElement {
    const titled = (control: HTMLElement, title: string) => Object.assign(control, { title });
    return h(
      "div",
      { class: "bar toolbar" },
      titled(
        button("Run", () => this.act("run"), "run", "primary"),
        `Run the statement at the cursor (${modifier} Enter)`,
      ),
      titled(
        button("Explain", () => this.act("explain"), "plan"),
        `Show the query's plan (${modifier} Shift Enter)`,
      ),
      titled(
        button("Live", () => this.act("live"), "live"),
        "Follow the query as rows arrive",
      ),
      this.stop,
      h("span", { class: "spacer" }),
      button("Import", () => this.importer.open(), "upload"),
      iconButton("theme", "Switch between light and dark", toggleTheme),
      h("span", { class: "user" }, this.client.user),
      iconButton("leave", "Sign out", () => location.reload()),
    );
  }

  private act(action: "run" | "explain" | "live"): void {
    const source = this.editor.chosen();
    if (source) void this.runner[action](source);
    this.editor.focus();
  }

  private query(table: string): void {
    void this.runner.run(this.editor.open(`SELECT * FROM ${quoteName(table)} LIMIT 10000`));
  }

  /** Listens in the capturing phase, ahead of the editor, which would paste the file. */
  private acceptFiles(page: HTMLElement): void {
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.type === "drop") this.importer.open(event.dataTransfer.files[0]);
    };
    page.addEventListener("dragover", onDrag, true);
    page.addEventListener("drop", onDrag, true);
  }
}

/** Returns a handle that resizes the pane before it. */
function splitter(pane: HTMLElement, side: "width" | "height"): HTMLElement {
  const size = new Kept(`pane-${side}`, "");
  pane.style[side] = size.get();
  const onpointerdown = (down: PointerEvent) => {
    const before = pane.getBoundingClientRect()[side];
    drag(down, (x, y) => {
      pane.style[side] = `${clamp(before + (side === "width" ? x : y), 60, 2000)}px`;
      size.set(pane.style[side]);
    });
  };
  return h("div", { class: `splitter of-${side}`, onpointerdown });
}
