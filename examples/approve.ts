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
  const requestId = crypto.randomUUID(); // So that a retry is not taken for a second use.
  for (let tries = 0; tries < 60; tries++) {
    const reply = await fetch(process.env.DECIDE_URL + path, {
      method: body ? "POST" : "GET",
      headers: {
        Authorization: `Bearer ${process.env.DECIDE_TOKEN}`,
        "Decide-Request-Id": requestId,
      },
      body: JSON.stringify(body),
    }).catch(() => null);
    if (reply && [200, 201].includes(reply.status)) return reply.json();
    if (reply && ![202, 429, 502, 503].includes(reply.status)) throw new Error(await reply.text());
    await new Promise((resume) => setTimeout(resume, 1000));
  }
  throw new Error("The decide service cannot be reached.");
}

/** Runs the tool once, with the arguments that were approved. A repeat with the key asks nothing twice. */
async function runIfApproved(tool: string, args: Args, key: string, run: (args: Args) => string) {
  let record = await call("/v1/decisions?wait=25", { action: { tool, args }, key });
  while (record.status === "pending") record = await call(`/v1/decisions/${record.id}?wait=25`);
  if (!record.args) return record.rationale || record.cancel_reason || "It was not approved.";
  const path = `/v1/decisions/${record.id}`;
  await call(`${path}/use`, {}); // This throws if the approval was used before.
  let ok = false;
  try {
    const result = run(record.args);
    ok = true;
    return result;
  } finally {
    await call(`${path}/outcome`, { ok });
  }
}

const refund = (args: Args) => `Refunding ${args.amount}`;
const args = { order: "TS-17", amount: 5000 };
console.log(await runIfApproved("refund", args, crypto.randomUUID(), refund));

export {};
