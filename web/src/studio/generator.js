// Makes new levels from the present one, and offers to add them to the text.

import { byId, make, say } from "#page/dom.js";
import { Core, MEMORY, Stopped, worded } from "../core/client.js";
import { picture } from "./notice.js";

export class Generator {
  /** @param {import("./studio.js").Studio} studio */
  constructor(studio) {
    this.studio = studio;
    this.core = new Core();
    this.form = byId("wish", HTMLFormElement);
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (this.core.waiting.length > 0) this.core.stop(new Error("stopped"));
      else this.generate();
    };
  }

  clear() {
    this.core.stop();
    this.show("", "Generate");
  }

  /**
   * @param {string} note
   * @param {string} action
   * @param {Node[]} cards
   */
  show(note, action, ...cards) {
    say("generate-note", note);
    say("generate", action);
    byId("generated", HTMLElement).replaceChildren(...cards);
  }

  async generate() {
    const [{ files, level, metric }, fields] = [this.studio, new FormData(this.form)];
    const [seconds, seed] = [Number(fields.get("seconds")), Math.floor(Math.random() * 1000)];
    const wish = { count: Number(fields.get("count")), pack: fields.has("pack"), walls: fields.has("walls"), unique: fields.has("unique"), seed };
    this.show("Searching…", "Stop");
    /** @type {import("../core/protocol.js").Progress} */
    let latest = {};
    try {
      const task = { level, metric, limits: { seconds, bytes: MEMORY } };
      /** @param {typeof latest} progress */
      const onProgress = (progress) => {
        if (!progress.summary) return;
        latest = progress;
        say("generate-note", worded(progress.summary));
      };
      const { levels, summary, notes } = await this.core.ask(files, "generate", { task, wish }, { seconds: 2 * seconds, onProgress });
      const reasons = levels.length < wish.count ? notes : [];
      this.offer([summary, ...reasons], levels);
    } catch (error) {
      if (!(error instanceof Stopped)) this.offer([error, latest.summary], latest.levels);
    }
  }

  /**
   * @param {unknown[]} notes
   * @param {import("../core/protocol.js").Generated[]} levels
   */
  offer(notes, levels = []) {
    this.show(notes.filter(Boolean).map((note) => `${worded(note)}.`).join(" "), "Generate", ...levels.map((made) => this.card(made)));
  }

  /** @param {import("../core/protocol.js").Generated} made */
  card({ metric, cost, text, picture: svg }) {
    const { studio } = this;
    const onclick = async () => {
      card.disabled = true;
      await studio.analysed;
      // A file with no level is its own only one, which would be lost beside the new one.
      const own = studio.outline.levels[0].range ? "" : '\nlevel "Original" { }\n';
      const count = studio.outline.levels.length;
      studio.editor.replace(`${studio.files.text.trimEnd()}\n${own}\n${text}`);
      await studio.analysed;
      studio.choose(count);
    };
    const card = make("button", { onclick }, picture(svg), make("b", {}, `${metric} = ${cost}`), make("span", { className: "aside" }, "Add this level"));
    return card;
  }
}
