// A wallet that asks chainsieve before it signs. docs/wallets.md explains it.
//
//   GUARD=http://127.0.0.1:8645 TOKEN=... KEY=0x... node examples/wallet.mjs [--anyway] < request.json
import { json } from "node:stream/consumers";
import { createWalletClient, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";

const { GUARD, TOKEN, KEY } = process.env;
const wallet = createWalletClient({ account: privateKeyToAccount(KEY), transport: http(GUARD) });

// Throws if the request could not be checked, so that no failure reads as consent.
async function screen(request, tries = 3) {
  const response = await fetch(`${GUARD}/api/v1/requests`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(10_000),
  });
  if (response.ok) return response.json();
  if (response.status === 503 && tries > 1) {
    const seconds = Number(response.headers.get("retry-after") ?? 1);
    await new Promise((resume) => setTimeout(resume, seconds * 1000));
    return screen(request, tries - 1);
  }
  throw new Error(`Not checked: HTTP ${response.status}`);
}

function show({ action, summary, changes, revert, findings }) {
  console.log(`${action}: ${summary}`);
  for (const change of changes ?? []) console.log(`  ${change.text}`);
  if (revert) console.log(`  It would fail: ${revert}`);
  for (const { severity, sentence, remedy } of findings) {
    if (severity !== "unknown") console.log(`  ! ${sentence}. ${remedy}`);
  }
}

function sign({ method, params }) {
  switch (method) {
    case "eth_sendTransaction": {
      const { to, data, value = 0 } = params[0];
      return wallet.sendTransaction({ to, data, value: BigInt(value), chain: null });
    }
    case "eth_signTypedData_v4":
      return wallet.signTypedData(JSON.parse(params[1]));
    case "personal_sign":
      return wallet.signMessage({ message: { raw: params[0] } });
    default:
      throw new Error(`This wallet has no ${method}`);
  }
}

// viem wraps the guard's error in several of its own.
function holdIn(error) {
  const isHold = ({ data }) => data?.source === "chainsieve" && data.may_still_be_sent;
  return error.walk?.(isHold)?.data;
}

try {
  const request = await json(process.stdin);
  const answer = await screen(request);
  show(answer);
  const passes = ["forward", "warn"].includes(answer.action);
  const insists = answer.action === "hold" && process.argv.includes("--anyway");
  console.log(passes || insists ? `Signed: ${await sign(request)}` : "Not signed");
} catch (error) {
  const hold = holdIn(error);
  if (hold) console.log(`Held: ${hold.hash} may still be sent until ${hold.expires}. ${hold.cancel}`);
  else console.error(error.details ?? error.message);
  process.exitCode = 1;
}
