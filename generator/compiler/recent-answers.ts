const MOST_ANSWERS = 2000;

/** The last answers to a slow question, for a process that generates again and again. */
export class RecentAnswers<Answer> {
  private readonly answers = new Map<string, Answer>();

  /** The answer for a key, which must hold all that it depends on. A new one is remembered unless `mayKeep` says no. */
  async get(key: string, work: () => Promise<Answer>, mayKeep = (): boolean => true): Promise<Answer> {
    const answer = this.answers.get(key) ?? (await work());
    this.answers.delete(key);
    if (mayKeep()) this.answers.set(key, answer);
    if (this.answers.size > MOST_ANSWERS) this.answers.delete(this.answers.keys().next().value ?? "");
    return answer;
  }
}
