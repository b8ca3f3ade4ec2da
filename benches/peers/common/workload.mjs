// The workloads of docs/performance.md, for the JavaScript peers.
const WARMUP = 10;

class Lcg {
  constructor(seed) { this.s = seed; }
  next() { return (this.s = (Math.imul(this.s, 1664525) + 1013904223) >>> 0); }
  below(n) { return Math.floor((this.next() * n) / 2 ** 32); } // exact up to n = 2^21
  signed() { return (this.next() >>> 8) / 8388608 - 1; }
}

export class Workload {
  constructor() {
    this.arg = {};
    for (let i = 2; i < process.argv.length; i += 2) this.arg[process.argv[i].slice(2)] = process.argv[i + 1];
    const n = (this.nodes = Number(this.arg.nodes));
    const tree = new Lcg(1), place = new Lcg(2), depth = new Uint32Array(n);
    const parentOf = {
      formation: (i) => Math.floor((i - 1) / 10),
      binary: (i) => (i - 1) >> 1,
      flat: () => 0,
      chains: (i) => ((i - 1) % 100 ? i - 1 : 0),
      deep: (i) => i - 1,
      random: (i) => tree.below(i),
    }[this.arg.shape];
    this.parent = new Uint32Array(n);
    this.children = new Uint32Array(n);
    this.offset = new Float32Array(3 * n);
    for (let i = 1; i < n; i++) {
      const p = (this.parent[i] = parentOf(i));
      this.children[p]++;
      depth[i] = depth[p] + 1;
      const spread = depth[i] <= 6 ? 96 / 2 ** depth[i] : 1;
      for (let c = 0; c < 3; c++) this.offset[3 * i + c] = place.signed() * spread;
    }
    // x, y, z, w
    this.rotation = Array.from({ length: 256 }, (_, k) => {
      const a = (2 * Math.PI * k) / 256, half = 0.125 * Math.sin(a), s = Math.sin(half) / Math.SQRT2;
      return [Math.cos(a) * s, s, Math.sin(a) * s, Math.cos(half)].map(Math.fround);
    });
    this.rng = new Lcg(3);
    this.started = performance.now();
  }

  relink(i) {
    const p = this.rng.below(i);
    this.children[this.parent[i]]--;
    this.children[p]++;
    this.parent[i] = p;
    return [i, p];
  }

  // One frame's edits, made before the clock starts. `all` has none: it turns every node.
  edits() {
    const n = this.nodes, { motion } = this.arg, pick = () => 1 + this.rng.below(n - 1);
    const edits = { turn: [], reparent: [], respawn: [] };
    if (motion === 'root') edits.turn.push(0);
    if (motion === 'sparse') for (let k = Math.floor(n / 100); k > 0; k--) edits.turn.push(pick());
    if (motion === 'churn') {
      for (let k = Math.floor(n / 1000); k > 0; k--) edits.reparent.push(this.relink(pick()));
      for (let k = Math.floor(n / 1000); k > 0; k--) {
        let i = pick();
        while (this.children[i]) i++;
        edits.respawn.push(this.relink(i));
      }
    }
    return edits;
  }

  // Times frame(f, edits) for every frame. Call it once the scene is built and updated.
  measure(frame) {
    this.setupMs = performance.now() - this.started;
    this.times = [];
    for (let f = 1; f <= WARMUP + Number(this.arg.frames); f++) {
      const edits = this.edits(), start = performance.now();
      frame(f, edits);
      if (f > WARMUP) this.times.push(performance.now() - start);
    }
    this.times.sort((a, b) => a - b);
  }

  report(peer, version, checksum, basis) {
    const { variant, job, shape, motion, view } = this.arg, round = (v, digits) => Number(v.toFixed(digits));
    const quantile = (q) => round(this.times[Math.floor(this.times.length * q)], 4);
    console.log(JSON.stringify({
      peer, version, variant, job, shape, motion, view, nodes: this.nodes, frames: this.times.length,
      median_ms: quantile(0.5), p95_ms: quantile(0.95), setup_ms: round(this.setupMs, 1),
      peak_rss_mb: round(process.resourceUsage().maxRSS / 1024, 1),
      checksum: round(checksum, 3), checksum_basis: round(basis, 3),
    }));
  }
}
