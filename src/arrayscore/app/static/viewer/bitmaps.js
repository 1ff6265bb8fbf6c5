// Decoded pictures by their addresses. Those that were used longest ago are forgotten.

const MOST_PIXELS = 60e6; // 240 MB
const AT_ONCE = 4; // a browser has six connections, and a decision must not wait for one
const TELL_EVERY_MS = 80; // drawing each tile as it comes would hold up those that follow

export class Bitmaps {
  #loaded = new Map();
  #pixels = 0;
  #loading = new Set();
  #failed = new Set();
  #wanted = [];
  #ahead = [];
  #onArrival;
  #timer = null;

  constructor(onArrival) {
    this.#onArrival = onArrival;
  }

  /** Return a picture if it has come. */
  get(address) {
    const bitmap = this.#loaded.get(address);
    if (bitmap) {
      this.#loaded.delete(address);
      this.#loaded.set(address, bitmap);
    }
    return bitmap;
  }

  /** Say whether a picture has come, or will not. */
  isSettled(address) {
    return this.#loaded.has(address) || this.#failed.has(address);
  }

  /** Fetch these, in this order, in place of those that were wanted and have not been begun. */
  want(addresses) {
    this.#wanted = [...addresses];
    this.#fetchMore();
  }

  /** Fetch these when nothing else is wanted. */
  wantLater(addresses) {
    this.#ahead = [...addresses];
    this.#fetchMore();
  }

  forgetFailures() {
    this.#failed.clear();
  }

  #fetchMore() {
    while (this.#loading.size < AT_ONCE) {
      const address = this.#wanted.shift() ?? this.#ahead.shift();
      if (!address) {
        return;
      }
      if (!this.isSettled(address) && !this.#loading.has(address)) {
        this.#fetch(address);
      }
    }
  }

  async #fetch(address) {
    this.#loading.add(address);
    try {
      const response = await fetch(address);
      this.#keep(address, await createImageBitmap(await response.blob()));
    } catch {
      this.#failed.add(address); // a coarser picture stays in its place
    }
    this.#loading.delete(address);
    this.#fetchMore();
    if (this.#loading.size === 0) {
      this.#tell();
    } else {
      this.#timer ??= setTimeout(() => this.#tell(), TELL_EVERY_MS);
    }
  }

  #tell() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#onArrival();
  }

  #keep(address, bitmap) {
    for (const [oldAddress, old] of this.#loaded) {
      if (this.#pixels < MOST_PIXELS) {
        break;
      }
      this.#pixels -= old.width * old.height;
      this.#loaded.delete(oldAddress);
      old.close();
    }
    this.#loaded.set(address, bitmap);
    this.#pixels += bitmap.width * bitmap.height;
  }
}
