// Fills in the JSON files of a release, for package.sh.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [job, version, argument] = process.argv.slice(2);
const template = (name) => ({ ...JSON.parse(readFileSync(new URL(name, import.meta.url))), version });
const text = (value) => JSON.stringify(value, null, 2) + "\n";

function manifest(program) {
  const bundle = template("manifest.json");
  bundle.server.entry_point = program;
  // Claude Desktop can unpack a bundle without its run bits, so the template starts the binary
  // through a shell that restores that one. Windows has neither the bit nor the shell.
  if (process.platform === "win32") {
    const { args } = bundle.server.mcp_config;
    bundle.server.mcp_config = { command: "${__dirname}/" + program, args: args.slice(args.indexOf("${__dirname}/duckgate") + 1) };
  }
  bundle.compatibility = { platforms: [process.platform] };
  process.stdout.write(text(bundle));
}

function index(dist) {
  const files = readdirSync(dist)
    .filter((name) => name.startsWith(`duckgate-${version}-`))
    .sort()
    .map((name) => ({ name, sum: createHash("sha256").update(readFileSync(join(dist, name))).digest("hex") }));
  writeFileSync(join(dist, "SHA256SUMS"), files.map(({ name, sum }) => `${sum}  ${name}\n`).join(""));

  const server = template("server.json");
  const { RELEASE_URL: url, GITHUB_REPOSITORY: repository } = process.env;
  if (repository) {
    server.name = `io.github.${repository}`;
    server.repository = { url: `https://github.com/${repository}`, source: "github" };
  }
  if (url) {
    server.packages = files
      .filter(({ name }) => name.endsWith(".mcpb"))
      .map(({ name, sum }) => ({ registryType: "mcpb", identifier: `${url}/${name}`, fileSha256: sum, transport: { type: "stdio" } }));
  }
  writeFileSync(join(dist, "server.json"), text(server));
}

({ manifest, index })[job](argument);
