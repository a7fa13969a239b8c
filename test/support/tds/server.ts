// A TDS 7.4 server on loopback: server.ts <port> <folder>. Each connection reads the folder's settings.json,
// and adds what it is sent to log.jsonl there.
import { appendFileSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { TLSSocket } from "node:tls";
import { Session, type Result } from "./engine.js";
import { COLLATIONS, DEFAULT_COLLATION, hex, join, Reader, shortText, tokens, whole } from "./wire.js";

export interface Settings {
  password: string;
  /** Without this, it declines encryption. */
  tls?: { key: string; cert: string };
  /** Hangs up once this many bytes have gone to the client, or come from it. */
  cutAfter?: number;
  /** Hangs up when it gets this statement. */
  cutAt?: string;
  /** Sends the rows of `select *` this many times, after this wait. */
  repeat?: number;
  delayMs?: number;
  lockResult?: number;
}

const [BATCH, RPC, REPLY, BULK, LOGIN, PRELOGIN] = [1, 3, 4, 7, 16, 18];
const [MORE, ERROR, COUNT] = [1, 2, 16];
const BODY = 4088;
const [port, folder] = process.argv.slice(2);
const log = (entry: object) => appendFileSync(`${folder}/log.jsonl`, `${JSON.stringify(entry)}\n`);

function packet(type: number, body: Buffer, isLast = true) {
  return join(type, +isLast, (body.length + 8) >> 8, (body.length + 8) & 255, 0, 0, 1, 0, body);
}

function serve(socket: Socket) {
  const settings: Settings = JSON.parse(readFileSync(`${folder}/settings.json`, "utf8"));
  const session = new Session(settings.lockResult);
  let channel: Duplex = socket;
  let tunnel: Duplex | undefined;
  let isLoggedIn = false;
  const isCut = () => Math.max(socket.bytesRead, socket.bytesWritten) > (settings.cutAfter ?? Infinity);

  async function reply(parts: Iterable<Buffer>) {
    let [held, size] = [[] as Buffer[], 0];
    for (const part of parts) {
      held.push(part);
      for (size += part.length; size > BODY; size -= BODY) {
        const all = Buffer.concat(held);
        held = [all.subarray(BODY)];
        await new Promise((resolve) => channel.write(packet(REPLY, all.subarray(0, BODY), false), resolve));
        if (isCut() || socket.destroyed) return void socket.end();
      }
    }
    channel.write(packet(REPLY, Buffer.concat(held)));
  }

  /** Gathers packets into messages. */
  function receiver() {
    let pending = Buffer.alloc(0);
    const bodies: Buffer[] = [];
    return (chunk: Buffer) => {
      if (isCut()) return void socket.destroy();
      for (
        pending = join(pending, chunk);
        pending.length >= 8 && pending.length >= pending.readUInt16BE(2);
      ) {
        const [type, status, length] = [pending[0], pending[1], pending.readUInt16BE(2)];
        bodies.push(pending.subarray(8, length));
        pending = pending.subarray(length);
        if (status & 1)
          handle(type, Buffer.concat(bodies.splice(0))).catch((error) =>
            reply([tokens.error(error.message), tokens.done(ERROR)]),
          );
      }
    };
  }

  /** The handshake travels inside pre-login packets, and everything after it inside TLS. */
  function startTls() {
    tunnel = new Duplex({
      read() {},
      write: (chunk, _, done) => socket.write(channel === socket ? packet(PRELOGIN, chunk) : chunk, done),
    });
    const secure = new TLSSocket(tunnel, { isServer: true, ...settings.tls });
    secure.on("error", () => socket.destroy()).on("data", receiver());
    const plain = onData;
    onData = (chunk) => {
      const APPLICATION_DATA = 23;
      if (chunk[0] === APPLICATION_DATA) channel = secure;
      if (channel === secure) tunnel.push(chunk);
      else plain(chunk);
    };
  }

  function logIn(message: Buffer) {
    const field = (at: number) =>
      Buffer.from(new Reader(message, message.readUInt16LE(at)).take(message.readUInt16LE(at + 2) * 2));
    const user = field(40).toString("utf16le");
    const password = field(44).map((byte) => ((byte ^ 0xa5) << 4) | ((byte ^ 0xa5) >> 4));
    log({ login: user, isEncrypted: channel !== socket });
    if (Buffer.from(password).toString("utf16le") !== settings.password)
      throw new Error(`Login failed for user '${user}'.`);
    isLoggedIn = true;
    const collation = tokens.change(7, 5, hex(COLLATIONS[DEFAULT_COLLATION]), 0);
    return [
      collation,
      tokens.loginAck(),
      tokens.change(4, shortText("4096"), shortText("4096")),
      tokens.done(),
    ];
  }

  function* answer({ columns, rows = [], count, change }: Result, isRpc: boolean, repeat = 1) {
    if (change)
      yield change === "begin" ? tokens.change(8, 8, whole(1, 8), 0) : tokens.change(9, 0, 8, whole(1, 8));
    if (columns) yield tokens.columns(columns);
    for (let round = 0; round < repeat; round++) for (const row of rows) yield tokens.row(columns, row);
    if (repeat > 1) log({ isSent: true });
    yield tokens.done(COUNT | (isRpc ? MORE : 0), count ?? rows.length, isRpc ? 0xff : 0xfd);
    if (isRpc) yield join(0x79, whole(0, 4), tokens.done(0, 0, 0xfe));
  }

  async function handle(type: number, message: Buffer) {
    if (type === PRELOGIN && tunnel) return void tunnel.push(message);
    if (type === PRELOGIN) {
      if (settings.tls) startTls();
      return reply([join(hex("00000b00060100110001ff100000000000"), settings.tls ? 1 : 2)]);
    }
    if (type === LOGIN) return reply(logIn(message));
    if (isLoggedIn && type === BULK) return reply(answer(session.load(message), false));
    if (!isLoggedIn || (type !== BATCH && type !== RPC)) return void socket.destroy();

    const reader = new Reader(message, message.readUInt32LE());
    const values = [];
    if (type === RPC && reader.take(6).toString("hex") !== "ffff0a000000")
      throw new Error("expected sp_executesql");
    while (type === RPC && reader.at < message.length) {
      reader.name();
      reader.take(1);
      values.push(reader.cell(reader.info()));
    }
    const [statement = message.subarray(reader.at), declared, ...params] = values;
    const sql = statement.toString("utf16le");
    log({
      sql,
      declared: declared?.toString("utf16le"),
      params: params.map((param) => param?.toString("hex")),
    });
    if (sql === settings.cutAt) return void socket.destroy();
    const isScan = sql.startsWith("select *");
    if (isScan) await setTimeout(settings.delayMs ?? 0);
    return reply(answer(session.run(sql, params), type === RPC, isScan ? settings.repeat : 1));
  }

  let onData = receiver();
  socket.on("error", () => {}).on("data", (chunk: Buffer) => onData(chunk));
}

createServer({ noDelay: true }, serve).listen(Number(port), "127.0.0.1", () => log({ isReady: true }));
