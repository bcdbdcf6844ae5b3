// Runs a command in a sandbox whose only network is its own loopback, and joins a port there to the gateway's socket.
// Usage: node gateway-bridge.cjs SOCKET PORT COMMAND...
const { spawn } = require("node:child_process");
const net = require("node:net");
const { constants } = require("node:os");

const [socket, port, program, ...args] = process.argv.slice(2);

// An agent that clears up after a test with `pkill node` must not cut itself off.
process.title = "gateway";

const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
  const gateway = net.connect({ path: socket, allowHalfOpen: true });
  client.on("error", () => gateway.destroy());
  gateway.on("error", () => client.destroy());
  client.pipe(gateway).pipe(client);
});

server.listen(Number(port), "127.0.0.1", () => {
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("error", (error) => {
    console.error(`${program}: ${error.message}`);
    process.exit(127);
  });
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
});
