// Runs and explores a system through WebGPU.

/**
 * @typedef {object} System
 * @property {string} title
 * @property {string} about
 * @property {string[]} names
 * @property {[number, string][]} outputs Each output's neuron, and what the results call it.
 * @property {number[]} spikes
 * @property {number[]} tables
 */

/** The words of `Neuron` in the shader, of which the count is the first. */
const NEURON_WORDS = 5;
const NONE = 0xffffffff;
/** The most words that are sent to the GPU, or fetched from it, at once. */
const BATCH_WORDS = 1 << 21;

export class Engine {
  /**
   * @param {System} system
   * @param {string} code
   */
  static async open(system, code) {
    // Some browsers that have no WebGPU reject the request.
    const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
    if (!adapter) {
      throw new Error("This browser has no WebGPU, or it is turned off, so the system cannot run here. The command “cytoforge run” needs no browser.");
    }
    const device = await adapter.requestDevice();
    const module = device.createShaderModule({ code });
    const fault = (await module.getCompilationInfo()).messages.find((message) => message.type === "error");
    if (fault) throw new Error(`The shader does not compile: line ${fault.lineNum}: ${fault.message}`);
    return new Engine(system, device, module);
  }

  /**
   * @param {System} system
   * @param {GPUDevice} device
   * @param {GPUShaderModule} module
   */
  constructor(system, device, module) {
    this.system = system;
    this.device = device;
    this.initial = new Uint32Array(system.names.length * NEURON_WORDS);
    system.spikes.forEach((spikes, neuron) => (this.initial[neuron * NEURON_WORDS] = spikes));
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const words = [system.tables.length, Math.max(BATCH_WORDS, this.initial.length), 12, BATCH_WORDS];
    const buffers = words.map((length) => device.createBuffer({ size: 4 * length, usage }));
    this.neurons = buffers[1];
    this.clock = buffers[2];
    this.log = buffers[3];
    device.queue.writeBuffer(buffers[0], 0, Uint32Array.from(system.tables));
    const layout = device.createBindGroupLayout({
      entries: buffers.map((_, binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type: binding ? "storage" : "read-only-storage" },
      })),
    });
    this.group = device.createBindGroup({ layout, entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })) });
    const shared = device.createPipelineLayout({ bindGroupLayouts: [layout] });
    /** @type {Map<string, GPUComputePipeline>} */
    const pipelines = new Map();
    this.pipeline = (/** @type {string} */ entryPoint) => {
      const pipeline = pipelines.get(entryPoint) ?? device.createComputePipeline({ layout: shared, compute: { module, entryPoint } });
      pipelines.set(entryPoint, pipeline);
      return pipeline;
    };
  }

  /**
   * Runs kernels, and fetches all neurons of `size` configurations and the start of the log.
   * @param {{ seed?: bigint, next: number, size: number }} clock
   * @param {[string, number][]} kernels Each with its number of threads.
   * @param {number} logWords
   */
  async launch({ seed = 0n, next, size }, kernels, logWords) {
    const { device } = this;
    device.pushErrorScope("validation");
    const key = [seed & BigInt(NONE), seed >> 32n].map(Number);
    device.queue.writeBuffer(this.clock, 0, Uint32Array.of(...key, next, next, Math.max(next - 1, 0), size, 0, 0, 0, NONE, NONE));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, this.group);
    for (const [name, threads] of kernels) {
      pass.setPipeline(this.pipeline(name));
      pass.dispatchWorkgroups(Math.ceil(threads / 64));
    }
    pass.end();
    const [logStart, neuronStart] = [12, 12 + logWords];
    const fetched = device.createBuffer({
      size: 4 * (neuronStart + size * this.initial.length),
      usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
    });
    encoder.copyBufferToBuffer(this.clock, 0, fetched, 0, 4 * logStart);
    encoder.copyBufferToBuffer(this.log, 0, fetched, 4 * logStart, 4 * logWords);
    encoder.copyBufferToBuffer(this.neurons, 0, fetched, 4 * neuronStart, fetched.size - 4 * neuronStart);
    device.queue.submit([encoder.finish()]);
    const refusal = await device.popErrorScope();
    if (refusal) throw new Error(`The GPU refused the work: ${refusal.message}`);
    await fetched.mapAsync(GPUMapMode.READ);
    const words = new Uint32Array(fetched.getMappedRange().slice(0));
    fetched.destroy();
    const [steps, overflowStep, overflowNeuron] = words.subarray(8, 11);
    if (overflowStep !== NONE) {
      const name = this.system.names[overflowNeuron];
      throw new Error(`Overflow at step ${overflowStep + 1}: neuron ${name} would hold more than ${NONE} spikes. \`cytoforge run\` counts in 64 bits.`);
    }
    return { steps, log: words.subarray(logStart, neuronStart), neurons: words.subarray(neuronStart) };
  }

  /** @param {Uint32Array} neurons */
  counts(neurons) {
    return this.system.names.map((_, neuron) => neurons[neuron * NEURON_WORDS]);
  }
}

/** One computation, with its choices drawn from a seed. */
export class Run {
  /**
   * @param {Engine} engine
   * @param {bigint} seed
   */
  constructor(engine, seed) {
    this.engine = engine;
    this.seed = seed;
    this.neurons = engine.initial;
    this.steps = 0;
    this.halted = false;
    /** @type {number[][]} */
    this.trains = engine.system.outputs.map(() => []);
  }

  /**
   * Takes up to `most` steps, and gives for each what every neuron sent or, as an output, received.
   * @param {number} most
   */
  async advance(most) {
    const { engine } = this;
    const count = engine.system.names.length;
    const asked = Math.min(most, 128, Math.floor(BATCH_WORDS / count));
    /** @type {[string, number][]} */
    const kernels = [];
    for (let step = 0; step < asked; step++) kernels.push(["begin", 1], ["fire", count], ["deliver", count]);
    kernels.push(["probe", count]);
    engine.device.queue.writeBuffer(engine.neurons, 0, this.neurons);
    const { steps, log, neurons } = await engine.launch({ seed: this.seed, next: this.steps, size: 1 }, kernels, asked * count);
    const taken = Math.max(0, Math.min(asked, steps - this.steps));
    const rows = Array.from({ length: taken }, (_, step) => log.subarray(step * count, (step + 1) * count));
    engine.system.outputs.forEach(([neuron], output) => this.trains[output].push(...rows.map((row) => row[neuron])));
    this.halted = steps <= this.steps + asked;
    this.steps += taken;
    this.neurons = neurons;
    return rows;
  }
}

/** @typedef {{ neurons: Uint32Array<ArrayBuffer>, ways: bigint, successors: number }} Node */

/** All computations, breadth first. The GPU takes the steps, and equal configurations are merged here. */
export class Search {
  /** The most words of configurations that are held, and the most successors in one step. */
  static MAX_WORDS = 1 << 25;
  static MAX_SUCCESSORS = 1 << 20;

  /** @param {Engine} engine */
  constructor(engine) {
    this.engine = engine;
    /** @type {Node[]} */
    this.open = [{ neurons: engine.initial, ways: 1n, successors: 1 }];
    /** @type {Map<string, { step: number, ways: bigint, counts: number[] }>} */
    this.finals = new Map();
    this.steps = -1;
  }

  /**
   * Takes all computations a step further. Gives false, and changes nothing, if that is too large or is stopped.
   * @param {() => boolean} isStopped
   */
  async advance(isStopped) {
    const { engine } = this;
    if (this.open.reduce((sum, node) => sum + node.successors, 0) > Search.MAX_SUCCESSORS) return false;
    const width = engine.initial.length;
    const all = this.open.flatMap((parent) => Array.from({ length: parent.successors }, (_, choice) => ({ parent, choice })));
    const size = Math.max(1, Math.floor(BATCH_WORDS / width));
    /** @type {Map<string, Node>} */
    const found = new Map();
    for (let first = 0; first < all.length; first += size) {
      const wave = all.slice(first, first + size);
      const parents = new Uint32Array(wave.length * width);
      wave.forEach(({ parent }, index) => parents.set(parent.neurons, index * width));
      engine.device.queue.writeBuffer(engine.neurons, 0, parents);
      engine.device.queue.writeBuffer(engine.log, 0, Uint32Array.from(wave, ({ choice }) => choice));
      const { log, neurons } = await engine.launch({ next: this.steps + 1, size: wave.length }, [["expand", wave.length]], wave.length);
      wave.forEach(({ parent }, index) => {
        const own = neurons.slice(index * width, (index + 1) * width);
        const key = own.join();
        const node = found.get(key) ?? { neurons: own, ways: 0n, successors: log[index] };
        node.ways += parent.ways;
        found.set(key, node);
      });
      if ((found.size + this.finals.size) * width > Search.MAX_WORDS || isStopped()) return false;
    }
    this.steps++;
    this.open = [...found.values()].filter((node) => node.successors > 0);
    for (const [key, { neurons, ways, successors }] of found) {
      if (successors > 0) continue;
      const final = this.finals.get(key) ?? { step: this.steps, ways: 0n, counts: engine.counts(neurons) };
      final.ways += ways;
      this.finals.set(key, final);
    }
    return true;
  }
}
