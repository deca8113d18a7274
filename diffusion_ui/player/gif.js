// A looping GIF (GIF89a) with one palette, where a frame holds only the pixels that have changed.
(() => {
  const COLOURS = 127; // and one more index, which leaves a pixel as it was
  const UNCHANGED = COLOURS;
  const DEPTH = 7; // bits in an index
  const UNNOTICED = 150; // a squared distance in RGB: smaller changes are put off, to save space

  const binOf = (rgba, at) => ((rgba[at] >> 2) << 12) | ((rgba[at + 1] >> 2) << 6) | (rgba[at + 2] >> 2);
  const distance = ([r, g, b], rgba, at) =>
    (r - rgba[at]) ** 2 + (g - rgba[at + 1]) ** 2 + (b - rgba[at + 2]) ** 2;
  const word = (number) => [number & 255, number >> 8];
  const ascii = (text) => new TextEncoder().encode(text);

  // The colours in use. A weight is √(pixels), so that thin marks count beside wide backgrounds.
  function census(pictures) {
    const counts = new Uint32Array(1 << 18);
    const colours = new Map();
    for (const rgba of pictures) {
      for (let at = 0; at < rgba.length; at += 4) {
        const bin = binOf(rgba, at);
        if (!counts[bin]++) colours.set(bin, [...rgba.subarray(at, at + 3)]);
      }
    }
    return [...colours].map(([bin, rgb]) => ({ rgb, weight: Math.sqrt(counts[bin]) }));
  }

  // A group of colours: its mean, and the channel along which it varies most.
  function group(colours) {
    const sum = (term) => colours.reduce((total, { rgb, weight }) => total + weight * term(rgb), 0);
    const mean = [0, 1, 2].map((c) => sum((rgb) => rgb[c]) / sum(() => 1));
    const spreads = [0, 1, 2].map((c) => sum((rgb) => (rgb[c] - mean[c]) ** 2));
    const spread = Math.max(...spreads);
    return { colours, mean, spread, channel: spreads.indexOf(spread) };
  }

  // Split the most varied group at its mean until there are enough. White, the paper, is exact.
  function paletteOf(pictures) {
    const groups = [group(census(pictures))];
    while (groups.length < COLOURS - 1) {
      const { colours, mean, spread, channel } = groups.sort((a, b) => b.spread - a.spread)[0];
      if (spread < 1e-6) break;
      const low = ({ rgb }) => rgb[channel] < mean[channel];
      groups.splice(0, 1, group(colours.filter(low)), group(colours.filter((c) => !low(c))));
    }
    return [[255, 255, 255], ...groups.map(({ mean }) => mean.map(Math.round))];
  }

  // A function from a pixel to the index of the nearest colour.
  function matcher(palette) {
    const known = new Int16Array(1 << 18).fill(-1);
    known[known.length - 1] = 0; // white
    return (rgba, at) => {
      const bin = binOf(rgba, at);
      if (known[bin] < 0) {
        const distances = palette.map((rgb) => distance(rgb, rgba, at));
        known[bin] = distances.indexOf(Math.min(...distances));
      }
      return known[bin];
    };
  }

  // LZW, with codes that grow to 12 bits, packed from the lowest bit.
  function compress(indices) {
    const clear = 1 << DEPTH;
    const longer = new Uint16Array(4096 << DEPTH); // (a string's code, an index) → its code
    const bytes = [];
    let [next, width, pending, bits] = [clear + 2, DEPTH + 1, 0, 0];
    const write = (code) => {
      pending |= code << bits;
      for (bits += width; bits >= 8; bits -= 8, pending >>= 8) bytes.push(pending & 255);
      if (next >= 1 << width && width < 12) width++;
    };
    write(clear);
    let code = indices[0];
    for (let i = 1; i < indices.length; i++) {
      const key = (code << DEPTH) | indices[i];
      if (longer[key]) {
        code = longer[key];
        continue;
      }
      write(code);
      code = indices[i];
      if (next < 4096) longer[key] = next++;
      else {
        write(clear);
        longer.fill(0);
        [next, width] = [clear + 2, DEPTH + 1];
      }
    }
    write(code);
    write(clear + 1);
    if (bits) bytes.push(pending);
    return bytes;
  }

  function* blocks(bytes) {
    for (let at = 0; at < bytes.length; at += 255) {
      const block = bytes.slice(at, at + 255);
      yield [block.length, ...block];
    }
    yield [0];
  }

  // `samples` are typical frames, from which the palette is chosen. Frames are opaque RGBA bytes.
  DenoiseLab.Gif = class {
    constructor(width, height, samples) {
      this.size = [...word(width), ...word(height)];
      this.palette = paletteOf(samples);
      this.nearest = matcher(this.palette);
      this.shown = new Uint8Array(width * height).fill(UNCHANGED);
      const table = new Uint8Array(3 << DEPTH);
      table.set(this.palette.flat());
      const screen = [...this.size, 0xf0 | (DEPTH - 1), 0, 0];
      const forever = [0x21, 0xff, 11, ...ascii("NETSCAPE2.0"), 3, 1, 0, 0, 0];
      this.parts = [ascii("GIF89a"), screen, table, forever];
    }

    add(rgba, milliseconds) {
      const { shown, palette, nearest } = this;
      const changes = new Uint8Array(shown.length).fill(UNCHANGED);
      for (let pixel = 0; pixel < shown.length; pixel++) {
        const [index, old] = [nearest(rgba, 4 * pixel), shown[pixel]];
        if (index === old) continue;
        // White is never put off, as marks would leave a faint track on the paper.
        if (old !== UNCHANGED && index && distance(palette[old], rgba, 4 * pixel) < UNNOTICED) continue;
        changes[pixel] = shown[pixel] = index;
      }
      const overLast = [0x21, 0xf9, 4, 0b101, ...word(Math.round(milliseconds / 10)), UNCHANGED, 0];
      const place = [0x2c, 0, 0, 0, 0, ...this.size, 0, DEPTH];
      this.parts.push(overLast, place, Uint8Array.from([...blocks(compress(changes))].flat()));
    }

    blob() {
      const parts = [...this.parts, [0x3b]].map((part) => Uint8Array.from(part));
      return new Blob(parts, { type: "image/gif" });
    }
  };
})();
