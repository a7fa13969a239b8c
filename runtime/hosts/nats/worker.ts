import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Msg, NatsConnection } from "@nats-io/transport-node";
import { reasonOf } from "../../connect/errors.js";
import { list, PlaypenError } from "../../core/errors.js";
import type { Code, Fingerprint } from "../../engine/run/job.js";
import type { Run } from "../../engine/run/run.js";
import { connectBroker, removeDeadStreams } from "./broker.js";
import { offerSubject, type Answer, type Offer } from "./protocol.js";
import { Service } from "./service.js";
import { RunStream } from "./stream.js";

const SWEEP_EVERY_MS = 3000;
/** A run that has made no offer for this long is taken for dead. */
const RUN_SILENCE_MS = 20_000;

/** A worker's own build of a process, for one run. */
export interface WorkerCode {
  readonly fingerprint: Fingerprint;
  readonly code: Code;
  /** Removes its files. */
  discard(): void;
}

/** How a worker serves. */
export interface WorkerSettings {
  readonly alias: string;
  /** The most instances that it runs for one node. */
  readonly threads: number;
  /** This playpen's own code for a process. Throws if it has none. */
  codeOf(process: string): Promise<WorkerCode>;
  tell(line: string): void;
}

interface Known {
  heardAt: number;
  /** Its code, or why the run is refused. */
  readonly verdict: Promise<WorkerCode | { refusal: string }>;
  service?: Promise<Service> | undefined;
}

/** Serves the runs that offer work to an alias, until `signal` aborts. */
export async function serveRuns(run: Run, settings: WorkerSettings, signal: AbortSignal): Promise<void> {
  // A node's `Date` must not depend on where it runs.
  process.env.TZ = "UTC";
  const broker = await connectBroker(run, true);
  const worker = new Worker(broker, run, settings);
  const report = (error: unknown): void => settings.tell(`warning: ${run.secrets.conceal(reasonOf(error))}`);
  broker.subscribe(offerSubject(settings.alias), {
    callback: (_, message) => void worker.hear(message).catch(report),
  });
  await broker.flush();
  settings.tell(
    `Serving as ${settings.alias} (worker ${worker.name}), with up to ${settings.threads} threads for a node. Ctrl-C stops.`,
  );
  const sweeps = setInterval(
    () =>
      void worker
        .sweep(RUN_SILENCE_MS)
        .then(() => removeDeadStreams(broker))
        .catch(() => {}),
    SWEEP_EVERY_MS,
  );
  const lost = await Promise.race([
    broker.closed(),
    signal.aborted
      ? undefined
      : new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve())),
  ]);
  clearInterval(sweeps);
  await worker.sweep(-1);
  await broker.close();
  if (!signal.aborted) throw new PlaypenError(`the broker has closed the connection: ${reasonOf(lost)}`);
}

class Worker {
  readonly name = `${hostname().replaceAll(/\W/g, "-")}-${process.pid}-${randomUUID().slice(0, 4)}`;
  private readonly runs = new Map<string, Known>();

  constructor(
    private readonly broker: NatsConnection,
    private readonly run: Run,
    private readonly settings: WorkerSettings,
  ) {}

  async hear(message: Msg): Promise<void> {
    const offer = message.json<Offer>();
    if (offer.phase === "over") return this.forget(offer.id);
    const known = this.runs.get(offer.id) ?? { heardAt: 0, verdict: this.judge(offer) };
    known.heardAt = performance.now();
    this.runs.set(offer.id, known);
    const verdict = await known.verdict;
    const isCurrent = this.runs.get(offer.id) === known;
    if ("code" in verdict && offer.phase === "running" && offer.setup !== undefined && isCurrent)
      known.service ??= this.join(offer, verdict, known);
    const answer: Answer = {
      worker: this.name,
      hasJoined: known.service !== undefined,
      ...("refusal" in verdict && verdict),
    };
    message.respond(JSON.stringify(answer));
    if (offer.phase === "ending") await (await known.service)?.end();
    return undefined;
  }

  /** Lets go of the runs that have been silent for longer than `silence`. */
  async sweep(silence: number): Promise<void> {
    for (const [id, { heardAt }] of this.runs)
      if (performance.now() - heardAt > silence) await this.forget(id);
  }

  private async judge({ process, fingerprint }: Offer): Known["verdict"] {
    let refusal: string;
    try {
      const built = await this.settings.codeOf(process);
      const own = built.fingerprint;
      const others = Object.keys({ ...fingerprint, ...own }).filter(
        (name) => own[name] !== fingerprint[name],
      );
      if (others.length === 0) return built;
      built.discard();
      refusal = `its code differs in ${list(others)}; copy the playpen to it again, and install the same packages`;
    } catch (error) {
      refusal = `its code differs: ${reasonOf(error)}`;
    }
    this.settings.tell(`Refused a run of ${process}: ${refusal}`);
    return { refusal };
  }

  private async join(offer: Offer, built: WorkerCode, known: Known): Promise<Service> {
    const { run, settings } = this;
    const service = new Service(this.name, await RunStream.at(this.broker, offer.id), run.connectors);
    const own = { ...run.settings, scratchFolder: run.newPath("run"), code: built.code };
    settings.tell(`Joined a run of ${offer.process}`);
    service
      .start(offer.setup ?? [], own, Math.min(offer.instances, settings.threads))
      .catch((error: unknown) => {
        // It stays out of the run, which then has the other workers or says that it has none.
        settings.tell(`warning: cannot join the run of ${offer.process}: ${reasonOf(error)}`);
        built.discard();
        Object.assign(known, { verdict: Promise.resolve({ refusal: reasonOf(error) }) });
      });
    return service;
  }

  private async forget(id: string): Promise<void> {
    const known = this.runs.get(id);
    this.runs.delete(id);
    await (await known?.service)?.stop();
    const verdict = await known?.verdict;
    if (verdict !== undefined && "code" in verdict) verdict.discard();
  }
}
