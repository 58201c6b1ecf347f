// Has a person approve a tool call, with nothing but fetch. Needs DECIDE_URL and an agent's DECIDE_TOKEN.
declare const process: { env: Record<string, string> };

type Args = Record<string, unknown>;
type Decision = {
  id: string;
  status: string;
  args: Args | null;
  rationale: string | null;
  cancel_reason: string | null;
};

/** Calls the service, and tries again while it is restarting or busy. */
async function call(path: string, body?: unknown): Promise<Decision> {
  for (let tries = 0; tries < 60; tries++) {
    const reply = await fetch(process.env.DECIDE_URL + path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${process.env.DECIDE_TOKEN}` },
      body: JSON.stringify(body),
    }).catch(() => null);
    if (reply && [200, 201].includes(reply.status)) return reply.json();
    if (reply && ![202, 429, 502, 503].includes(reply.status)) throw new Error(await reply.text());
    await new Promise((resume) => setTimeout(resume, 1000));
  }
  throw new Error("The decide service cannot be reached.");
}

/** The arguments to run the tool with, or why it must not run. A repeat with the key asks nothing twice. */
async function approve(tool: string, args: Args, key: string) {
  let record = await call("/v1/decisions", { action: { tool, args }, key });
  while (record.status === "pending") record = await call(`/v1/decisions/${record.id}?wait=25`);
  if (record.args) return { args: record.args };
  return { reason: record.rationale || record.cancel_reason || "It was not approved." };
}

const { args, reason } = await approve(
  "refund",
  { order: "TS-17", amount: 5000 },
  crypto.randomUUID(),
);
console.log(args ? `Refunding ${args.amount}` : reason);

export {};
