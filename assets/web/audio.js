// Sound. Each batch of samples is scheduled to start on the sample after the previous batch.

/** The delay with which playback starts, which absorbs late animation frames. */
const AUDIO_LEAD_SECONDS = 0.06;
/** A batch that would start later than this is dropped, because the display's clock has outrun the audio device's. */
const MAX_AUDIO_LEAD_SECONDS = 0.2;

class AudioOutput {
  /** @type {AudioContext | undefined} */
  #context;
  /** The position at which the next batch starts, in samples of the context's clock. */
  #nextSampleIndex = 0;
  isMuted = false;

  /** Browsers allow this only in the handler of a key or a tap. */
  unlock() {
    this.#context ??= new AudioContext();
    if (this.#context.state !== "running") void this.#context.resume();
  }

  /** @returns {number} 0 while no samples are needed. */
  get sampleRate() {
    return this.#context?.state === "running" && !this.isMuted ? this.#context.sampleRate : 0;
  }

  /** @param {Float32Array<ArrayBuffer>} samples */
  play(samples) {
    const context = this.#context;
    if (!context || samples.length === 0) return;
    const { sampleRate, currentTime } = context;
    const leadSeconds = this.#nextSampleIndex / sampleRate - currentTime;
    if (leadSeconds > MAX_AUDIO_LEAD_SECONDS) return;
    if (leadSeconds <= 0) this.#nextSampleIndex = Math.round((currentTime + AUDIO_LEAD_SECONDS) * sampleRate);
    if (samples.some((sample) => Math.abs(sample) > 1e-4)) {
      const buffer = context.createBuffer(1, samples.length, sampleRate);
      buffer.copyToChannel(samples, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.start(this.#nextSampleIndex / sampleRate);
    }
    this.#nextSampleIndex += samples.length;
  }
}
