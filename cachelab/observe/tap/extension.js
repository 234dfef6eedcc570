// cachelab tap for Pi. `cachelab tap install` writes this file and `cachelab tap uninstall` removes it.
//
// It only passes events to one cachelab process and shows what comes back. No handler waits, throws or returns a
// value, so no request depends on it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { types } from "node:util";

const PYTHON = "python";
const MAX_BACKLOG = 16 << 20;
// These bound the work done inside Pi. The process has lower limits of its own.
const MAX_VALUES = 1_000_000;
const MAX_CHARACTERS = 4_000_000;
const MAX_DEPTH = 128;
const OVERSIZE = Symbol();
const STOPPED = "cachelab: the tap has stopped; /reload starts it, `cachelab tap install` repairs it";

const quietly = (action) => (event, ctx) => {
  try {
    action(event, ctx);
  } catch {}
};

// Read an own data property. A getter or a proxy would run someone else's code, so it is refused.
function field(object, name) {
  if (types.isProxy(object)) throw new TypeError();
  const found = Object.getOwnPropertyDescriptor(object, name);
  if (found && !Object.hasOwn(found, "value")) throw new TypeError();
  return found?.value;
}

// Copy the instructions and tools as plain data. The history stays in Pi: of its messages, only the roles are read.
function withoutHistory(payload) {
  let [values, characters] = [MAX_VALUES, MAX_CHARACTERS];

  function each(list, action) {
    const length = field(list, "length");
    if ((values -= length) < 0) throw OVERSIZE;
    return Array.from({ length }, (_, index) => action(field(list, index)));
  }

  function copy(value, depth = 0) {
    if (typeof value === "string" && (characters -= value.length) < 0) throw OVERSIZE;
    if (typeof value === "function" || typeof value === "bigint") throw new TypeError();
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) throw OVERSIZE;
    if (types.isProxy(value)) throw new TypeError();
    if (Array.isArray(value)) return each(value, (item) => copy(item, depth + 1));
    if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) throw new TypeError();
    return Object.fromEntries(each(Object.keys(value), (name) => [copy(name), copy(field(value, name), depth + 1)]));
  }

  function message(item) {
    const role = copy(field(item, "role"));
    return role === "system" || role === "developer" ? copy(item) : { role };
  }

  function history(name) {
    const items = field(payload, name);
    if (!Object.hasOwn(payload, name)) return undefined;
    if (typeof items === "string") return "";
    return !types.isProxy(items) && Array.isArray(items) ? each(items, message) : null;
  }

  const [system, instructions, tools] = ["system", "instructions", "tools"].map((name) => copy(field(payload, name)));
  return { system, instructions, tools, messages: history("messages"), input: history("input") };
}

// A payload that cannot be read still counts as a request, so that the next one is not compared across it.
function described(event) {
  try {
    return { payload: withoutHistory(field(event, "payload")) };
  } catch (error) {
    return { payload: null, oversize: error === OVERSIZE };
  }
}

export default function (pi) {
  let child;
  let enabled = true;
  let deltas = new Set();

  function send(type, fields) {
    if (child?.stdin.writableLength > MAX_BACKLOG) child.kill("SIGKILL");
    else child?.stdin.write(`${JSON.stringify({ type, time: Date.now(), ...fields })}\n`);
  }

  function show(reply, ctx) {
    const paint = ([text, tone]) => (ctx.mode === "tui" && !process.env.NO_COLOR ? ctx.ui.theme.fg(tone, text) : text);
    if (reply.notice) ctx.ui.notify(reply.notice, "info");
    if (reply.footer) ctx.ui.setStatus("cachelab", reply.footer.map(paint).join(" ") || undefined);
  }

  const on = (name, action) => pi.on(name, quietly(action));

  on("session_start", (_, ctx) => {
    child?.stdin.end();
    // -P keeps the project's own files off Python's import path.
    const own = spawn(PYTHON, ["-P", "-m", "cachelab.live.footer"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const stopped = quietly(() => {
      if (child !== own) return;
      child = undefined;
      show({ footer: [[STOPPED, "dim"]] }, ctx);
    });
    [child, enabled] = [own, true];
    own.on("error", stopped).on("exit", stopped).unref();
    for (const pipe of [own.stdin, own.stdout]) pipe.on("error", stopped).unref?.();
    createInterface({ input: own.stdout })
      .on("line", quietly((line) => child === own && show(JSON.parse(line), ctx)))
      .on("error", stopped);
    send("run", { session: ctx.sessionManager.getSessionId(), file: ctx.sessionManager.getSessionFile() });
  });

  on("session_shutdown", () => {
    const own = child;
    child = undefined;
    own?.stdin.end();
    setTimeout(() => own?.stdin.destroy(), 500).unref(); // A process that no longer reads must not keep Pi open.
  });

  on("before_provider_request", (event, ctx) => {
    if (!child || !enabled) return;
    const { provider, api, id, baseUrl, contextWindow } = ctx.model ?? {};
    send("request", { ...described(event), provider, api, model: id, endpoint: baseUrl, context_window: contextWindow });
  });

  on("model_select", ({ model: { provider, id, contextWindow } }) => {
    send("selected", { provider, model: id, context_window: contextWindow });
  });

  on("thinking_level_select", () => send("selected"));

  on("after_provider_response", (event) => send("http", { status: event.status }));

  on("message_update", ({ assistantMessageEvent: { type } }) => {
    if (!type.endsWith("_delta") || deltas.has(type)) return;
    deltas.add(type);
    send("delta", { thinking: type === "thinking_delta" });
  });

  on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    deltas = new Set();
    const { timestamp, provider, model, usage } = message;
    send("end", { start: timestamp, provider, model, reasoning: usage?.reasoning });
  });

  // By each of these, Pi has written to its log.
  for (const name of ["tool_execution_start", "turn_end", "agent_end", "session_compact", "session_tree"]) {
    on(name, () => send("written"));
  }

  pi.registerCommand("cachelab", {
    description: "Show cache statistics; or prefix, reset, enable, disable",
    handler: async (args, ctx) => {
      const word = args.trim();
      if (word === "enable" || word === "disable") enabled = word === "enable";
      if (child) send("command", { word });
      else ctx.ui.notify(STOPPED, "warning");
    },
  });
}
