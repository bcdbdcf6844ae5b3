import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { listen } from "./model-server.ts";
import { folder } from "./repo.ts";

/**
 * Stands in for vendors' hosts: a proxy on loopback that answers every tunnel itself, under an authority of its own.
 * With its `env`, the product sends all outside traffic here. `reached` lists the hosts that were asked for.
 */
export async function vendorProxy(hosts, handle) {
  const cwd = folder();
  const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd, stdio: "pipe" });
  const request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
  const names = hosts.map((host) => `DNS:${host}`).join(",");
  openssl(`${request} -subj /CN=authority -keyout ca.key -out ca.pem`);
  openssl(
    `${request} -subj /CN=vendor -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key ` +
      `-addext basicConstraints=CA:FALSE -addext subjectAltName=${names}`,
  );
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(cwd, name)));
  const vendor = createSecureServer({ key, cert }, handle);
  vendor.on("upgrade", (_request, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));
  const reached = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    reached.add(url.split(":")[0]);
    socket.write("HTTP/1.1 200 Connected\r\n\r\n");
    vendor.emit("connection", socket);
  });
  const server = await listen(proxy);
  const authority = join(cwd, "ca.pem");
  const proxies = { HTTPS_PROXY: server.url, https_proxy: server.url, HTTP_PROXY: server.url, http_proxy: server.url };
  const env = { ...proxies, NO_PROXY: "", no_proxy: "", NODE_EXTRA_CA_CERTS: authority, SSL_CERT_FILE: authority };
  return { ...server, reached, env };
}
