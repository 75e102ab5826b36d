// Draws agents with WebGL 2. Each is an instanced quad: a cell of a grid, or a sphere impostor.

/**
 * @typedef {{kind: "ramp" | "indexed" | "packed", colours: number[][], least: number, greatest: number}} Palette
 *   A value lies along the colours, counts them from `least`, or is itself a colour as the number 0xRRGGBB.
 * @typedef {{first: number, count: number, palette: Palette, cell?: number[]}} Batch `cell` holds a grid's origin and its cells' sides.
 */

const VERTEX = `#version 300 es
layout(location = 0) in vec4 agent;
uniform mat4 view, projection;
uniform vec3 origin, colours[10];
uniform vec2 cell, range;
uniform float radius, pixel;
uniform int shades;
uniform bool isSmooth, isPacked;
out vec2 corner;
flat out vec3 colour;
flat out vec4 sphere;

vec3 shade(float value) {
    // Tests the bits for NaN and infinity, as shader compilers may fold isnan() to false.
    if ((floatBitsToUint(value) & 0x7f800000u) == 0x7f800000u) return vec3(0.7);
    if (isPacked) return vec3((uvec3(value) >> uvec3(16, 8, 0)) & 255u) / 255.0;
    if (!isSmooth) return colours[int(value - range.x + 0.5) % shades];
    float place = range.y > range.x ? clamp((value - range.x) / (range.y - range.x), 0.0, 1.0) : 0.5;
    place *= float(shades - 1);
    int below = min(int(place), shades - 2);
    return mix(colours[below], colours[below + 1], place - float(below));
}

void main() {
    corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    colour = shade(agent.w);
    if (cell.x > 0.0) {
        sphere = vec4(0.0);
        gl_Position = projection * view * vec4(origin + vec3((agent.xy + 0.5 + 0.5 * corner) * cell, 0.0), 1.0);
    } else {
        vec3 centre = (view * vec4(agent.xyz, 1.0)).xyz;
        sphere = vec4(centre, max(radius, -centre.z * pixel / projection[1][1]));
        gl_Position = projection * vec4(centre + vec3(corner * sphere.w, 0.0), 1.0);
    }
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform mat4 projection;
in vec2 corner;
flat in vec3 colour;
flat in vec4 sphere;
out vec4 result;

void main() {
    float distanceFromCentre = length(corner), blur = fwidth(distanceFromCentre);
    if (sphere.w == 0.0) {
        gl_FragDepth = gl_FragCoord.z;
        result = vec4(colour, 1.0);
        return;
    }
    if (distanceFromCentre > 1.0) discard;
    vec3 normal = vec3(corner, sqrt(1.0 - distanceFromCentre * distanceFromCentre));
    vec4 place = projection * vec4(sphere.xyz + sphere.w * normal, 1.0);
    gl_FragDepth = 0.5 + 0.5 * place.z / place.w;
    float lit = max(dot(normal, vec3(-0.36, 0.48, 0.8)), 0.0);
    vec3 body = colour * (0.5 + 0.55 * lit) + 0.22 * pow(lit, 24.0);
    result = vec4(body, clamp((1.0 - distanceFromCentre) / min(blur, 0.3), 0.0, 1.0));
}`;

const EDGE_VERTEX = `#version 300 es
uniform mat4 view, projection;
uniform vec3 low, high;
void main() {
    // Four edges run along each axis.
    vec3 corner = vec3(gl_VertexID & 1, (gl_VertexID >> 1) & 1, (gl_VertexID >> 2) & 1);
    corner = gl_VertexID < 8 ? corner : gl_VertexID < 16 ? corner.yzx : corner.zxy;
    gl_Position = projection * view * vec4(mix(low, high, corner), 1.0);
}`;

const EDGE_FRAGMENT = `#version 300 es
precision mediump float;
out vec4 result;
void main() { result = vec4(0.72, 0.75, 0.79, 1.0); }`;

export class Painter {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.agents = this.link(VERTEX, FRAGMENT);
    this.edges = this.link(EDGE_VERTEX, EDGE_FRAGMENT);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.vertexAttribDivisor(0, 1);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.SAMPLE_ALPHA_TO_COVERAGE);
    gl.clearColor(1, 1, 1, 1);
  }

  /** @param {string} vertex @param {string} fragment */
  link(vertex, fragment) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const source of [vertex, fragment]) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(source === vertex ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program) ?? "");
    return program;
  }

  /** @param {Float32Array} numbers x, y, z and the value of each agent */
  load(numbers) {
    this.gl.bufferData(this.gl.ARRAY_BUFFER, numbers, this.gl.STREAM_DRAW);
  }

  /**
   * @param {{view: number[], projection: number[], scale: number}} matrices
   * @param {{batches: Batch[], box: import("./camera.js").Box, radius: number}} scene `box` holds the spheres whole.
   */
  paint({ view, projection, scale }, { batches, box, radius }) {
    const { gl } = this;
    const use = (/** @type {WebGLProgram} */ program) => {
      const at = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
      gl.useProgram(program);
      gl.uniformMatrix4fv(at("view"), false, view);
      gl.uniformMatrix4fv(at("projection"), false, projection);
      return at;
    };
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    let at = use(this.edges);
    gl.disableVertexAttribArray(0);
    gl.uniform3fv(at("low"), box.low);
    gl.uniform3fv(at("high"), box.high);
    gl.depthMask(false);
    gl.drawArrays(gl.LINES, 0, 24);
    gl.depthMask(true);

    at = use(this.agents);
    gl.enableVertexAttribArray(0);
    gl.uniform1f(at("radius"), radius * scale);
    gl.uniform1f(at("pixel"), 2 / gl.drawingBufferHeight);
    for (const { first, count, palette, cell = [0, 0, 0, 0, 0] } of batches) {
      gl.uniform3fv(at("colours"), palette.colours.flat().map((part) => part / 255));
      gl.uniform1i(at("shades"), palette.colours.length);
      gl.uniform1i(at("isSmooth"), Number(palette.kind === "ramp"));
      gl.uniform1i(at("isPacked"), Number(palette.kind === "packed"));
      gl.uniform2f(at("range"), palette.least, palette.greatest);
      gl.uniform3fv(at("origin"), cell.slice(0, 3));
      gl.uniform2fv(at("cell"), cell.slice(3));
      gl.vertexAttribPointer(0, 4, gl.FLOAT, false, 0, 16 * first);
      gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, count);
    }
  }
}
