import { type Answer, AnswerReader } from "./dataset";
import { readEvents, type ServerEvent } from "./events";
import { type Cell, type Column, cellsOf } from "./result";

/** The server's refusal of a request. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** How many code points of the SQL precede the mistake. It is also 0 for an error that has no place. */
    readonly position = 0,
  ) {
    super(message);
  }
}

export class Unreachable extends Error {
  override message = "The server cannot be reached.";
}

export interface ImportReport {
  location: string;
  rowsImported: number;
  rowsRejected: number;
  partitionBy: string;
  timestamp?: string;
  created?: boolean;
  source?: string;
  columns: (Column & { remark?: string })[];
  skipped?: string[];
}

export interface RunOptions {
  signal?: AbortSignal;
  limit?: number;
  /** Sees the answer grow, and returns false to settle for the rows so far. */
  progress?: (answer: Answer, characters: number) => boolean;
}

/** Talks to the server as one user. The password is held here alone, until the page closes. */
export class Client {
  /** Called when the password stops working, as when a server that generates one restarts. */
  onSignedOut = () => {};
  private readonly authorization: string;

  constructor(
    readonly user: string,
    password: string,
  ) {
    this.authorization = `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`;
  }

  async run(query: string, { signal, limit, progress }: RunOptions = {}): Promise<Answer> {
    const response = await this.post("exec", { query, timings: "true", limit: String(limit ?? "") }, signal);
    const reader = new AnswerReader();
    try {
      for await (const piece of textOf(response)) {
        reader.push(piece);
        if (progress?.(reader.answer, reader.size) === false) return reader.answer;
      }
    } catch (error) {
      throw error instanceof Unreachable ? reader.failure() : error;
    }
    return reader.end();
  }

  async rows(query: string, signal?: AbortSignal): Promise<Cell[][]> {
    return (await this.run(query, { signal })).rows.map(cellsOf);
  }

  /** Returns a query's rows as CSV in which a spreadsheet takes no text for a formula. */
  async spreadsheet(query: string, signal: AbortSignal): Promise<Blob> {
    const response = await this.post("exp", { query, fmt: "spreadsheet" }, signal);
    return response.blob().catch(() => Promise.reject(new Error("The download ended before it was whole.")));
  }

  async subscribe(query: string, position: string | undefined, signal: AbortSignal): Promise<AsyncGenerator<ServerEvent>> {
    return readEvents(textOf(await this.post("subscribe", { query, from: position ?? "" }, signal)));
  }

  /** Uses XMLHttpRequest because fetch does not tell how much it has sent. */
  upload(file: File, options: URLSearchParams, signal: AbortSignal, progress: (share: number) => void): Promise<ImportReport> {
    const form = new FormData();
    form.append("data", file);
    const request = new XMLHttpRequest();
    request.open("POST", `imp?fmt=json&${options}`);
    request.setRequestHeader("Authorization", this.authorization);
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    signal.addEventListener("abort", () => request.abort());
    const answer = new Promise<string>((resolve, reject) => {
      request.onloadend = () => {
        if (request.status === 200) resolve(request.responseText);
        else if (request.status !== 0) reject(this.refusal(request.status, request.responseText));
        else reject(new Error("The upload broke off. The file may have changed or be too large, or the server may be down."));
      };
      request.send(form);
    });
    return answer.then((text) => JSON.parse(text) as ImportReport);
  }

  private async post(path: string, form: Record<string, string>, signal?: AbortSignal): Promise<Response> {
    const headers = { Authorization: this.authorization };
    const response = await fetch(path, { method: "POST", body: new URLSearchParams(form), signal, headers }).catch(lost);
    if (!response.ok) throw this.refusal(response.status, await response.text().catch(lost));
    return response;
  }

  private refusal(status: number, body: string): Refusal {
    if (status === 401) this.onSignedOut();
    try {
      const said = JSON.parse(body) as { error?: string; status?: string; position?: number };
      return new Refusal(said.error ?? said.status ?? body, status, said.position);
    } catch {
      return new Refusal(`The server answered ${status}: ${body.slice(0, 200)}`, status); // or a proxy did
    }
  }
}

/** Rethrows an error of fetch, which reports any failure of the network as a TypeError. */
function lost(error: unknown): never {
  throw error instanceof TypeError ? new Unreachable() : error;
}

async function* textOf(response: Response): AsyncGenerator<string> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  if (!reader) return;
  try {
    for (;;) {
      const { done, value } = await reader.read().catch(lost);
      if (done) return;
      yield decoder.decode(value, { stream: true });
    }
  } finally {
    reader.cancel().catch(() => {}); // it fails again if reading has
  }
}
