// What a run and its workers say to each other. The broker does the delivery and redelivery.
import type { Fingerprint, Job } from "../../engine/run/job.js";
import type { Outcome, Setup } from "../../engine/stages/messages.js";

/** How often a run tells workers that it is there. */
export const OFFER_EVERY_MS = 500;

/** How long the broker waits to hear about a task before it gives it to another worker. */
export const ACK_WAIT_MS = 5000;

/** What a run says, again and again, to the workers of one alias. */
export interface Offer {
  /** The name of its stream. */
  readonly id: string;
  readonly process: string;
  readonly fingerprint: Fingerprint;
  readonly instances: number;
  /** Where its `RemoteSetup` is, once there are rows to work on. */
  readonly setup?: Chunks | undefined;
  readonly phase: "running" | "ending" | "over";
}

/** A worker's answer to an offer. */
export interface Answer {
  readonly worker: string;
  readonly refusal?: string;
  /** Whether it has instances of the node, and so owes the outcome of their `term`. */
  readonly hasJoined?: boolean;
}

/** The sequence numbers of the messages that hold something too large for one. */
export type Chunks = readonly number[];

/** An instance's set-up, without the run's own paths. */
export interface RemoteSetup extends Omit<Setup, "sides"> {
  readonly job: Job;
  readonly runId: string;
  /** The step that a worker's own failure is told under. */
  readonly node: string;
  readonly sides: Readonly<Record<string, Chunks>>;
}

/** An outcome, without the worker's own path. */
export interface RemoteOutcome extends Omit<Outcome, "file"> {
  readonly file?: Chunks | undefined;
}

/** The outcome of a numbered task, or those of one worker's instances at their end. */
export type Result =
  | { readonly task: number; readonly outcome: RemoteOutcome }
  | { readonly worker: string; readonly outcomes: RemoteOutcome[] };

/** The subject of an alias's offers. */
export function offerSubject(alias: string): string {
  return `playpen.offer.${alias.toLowerCase()}`;
}

/** The subject on which a run listens for as long as it lives. */
export function aliveSubject(id: string): string {
  return `playpen.alive.${id}`;
}
