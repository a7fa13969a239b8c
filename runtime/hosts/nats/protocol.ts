// What a run and its workers say to each other. The broker does the delivery and redelivery.
import type { Outcome, Setup } from "../../engine/parallel/protocol.js";
import type { Fingerprint, Job } from "../../engine/run/job.js";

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
  readonly sides: readonly Chunks[];
}

/** The outcome of a numbered task, or those of one worker's instances at their end. */
export type Result =
  | { readonly task: number; readonly outcome: Outcome }
  | { readonly worker: string; readonly outcomes: Outcome[] };

/** The subject of an alias's offers. */
export function offerSubject(alias: string): string {
  return `playpen.offer.${alias.toLowerCase()}`;
}

/** The subject on which a run listens for as long as it lives. */
export function aliveSubject(id: string): string {
  return `playpen.alive.${id}`;
}
