// The slider and the play button, which take the searches through their steps together.

import { byId, say } from "./dom.js";

/** A whole search plays in about this many seconds, unless that is slower than the least pace, in steps a second. */
const DURATION = 15;
const LEAST_PACE = 1.5;

export class Watch {
  /**
   * @param {number} last The most states that any search expanded.
   * @param {(step: number) => void} show
   */
  constructor(last, show) {
    this.last = last;
    this.show = show;
    this.slider = byId("step", HTMLInputElement);
    /** The frame that has been asked for while it plays, or 0. */
    this.frame = 0;
    byId("watch", HTMLElement).hidden = false;
    Object.assign(this.slider, { max: last, value: last }).addEventListener("input", () => this.stopAt(this.step));
    byId("play", HTMLButtonElement).addEventListener("click", () => (this.frame ? this.stopAt(this.step) : this.play()));
    byId("back", HTMLButtonElement).addEventListener("click", () => this.stopAt(this.step - 1));
    byId("forward", HTMLButtonElement).addEventListener("click", () => this.stopAt(this.step + 1));
    this.describe();
  }

  get step() {
    return this.slider.valueAsNumber;
  }

  describe() {
    say("play", this.frame ? "Pause" : "Play");
    say("count", `step ${this.step.toLocaleString("en")} of ${this.last.toLocaleString("en")}`);
  }

  /** @param {number} step */
  seek(step) {
    this.slider.valueAsNumber = step;
    this.describe();
    this.show(this.step);
  }

  /** @param {number} step */
  stopAt(step) {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    this.seek(step);
  }

  play() {
    const [first, began] = [this.step === this.last ? 0 : this.step, performance.now()];
    const next = () => {
      const step = first + Math.floor(((performance.now() - began) / 1000) * Math.max(this.last / DURATION, LEAST_PACE));
      if (step >= this.last) return this.stopAt(this.last);
      this.frame = requestAnimationFrame(next);
      if (step !== this.step) this.seek(step);
    };
    this.frame = requestAnimationFrame(next);
    this.seek(first);
  }
}
