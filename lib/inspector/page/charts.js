// The views that are drawn: the map, and a count or a mean over time.

/** @typedef {{low: number, high: number}} Span */
/** @typedef {Span & {values: number[]}} Axis */

const margin = {left: 64, right: 16, top: 12, bottom: 26};

/** @param {string} name */
function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {number} number */
function figureText(number) {
    return Math.abs(number) >= 1e4 && Math.abs(number) < 1e8 ? countText(Math.round(number)) : String(Number(number.toPrecision(4)));
}

/**
 * Round numbers within a span.
 * @param {Span} span
 */
function marksIn({low, high}) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 4));
    const step = power * ([1, 2, 5].find(factor => (high - low) / (factor * power) <= 8) || 10);
    return Array.from({length: 10}, (_, i) => (Math.ceil(low / step) + i) * step).filter(mark => mark <= high);
}

/**
 * Clears the canvas and draws the axes. Returns the context, and the way from values to pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {Span} across
 * @param {Span} up
 * @param {boolean} pointsDown
 */
function drawAxes(canvas, across, up, pointsDown) {
    const {clientWidth: width, clientHeight: height} = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [xs, ys] = [across, up].map(({low, high}) => {
        const room = (high - low) * 0.03 || Math.abs(low) * 0.1 || 1;
        return {low: low - room, high: high + room};
    });
    /** @param {number} value */
    const x = value => margin.left + (value - xs.low) / (xs.high - xs.low) * (width - margin.left - margin.right);
    /** @param {number} value */
    const y = value => margin.top + (pointsDown ? value - ys.low : ys.high - value) / (ys.high - ys.low) * (height - margin.top - margin.bottom);
    pen.font = "11px system-ui, sans-serif";
    pen.fillStyle = themeColour("--dim");
    pen.strokeStyle = themeColour("--line");
    pen.beginPath();
    pen.textAlign = "center";
    for (const mark of marksIn(xs)) {
        pen.moveTo(x(mark), margin.top);
        pen.lineTo(x(mark), height - margin.bottom);
        pen.fillText(figureText(mark), x(mark), height - 8);
    }
    pen.textAlign = "right";
    for (const mark of marksIn(ys)) {
        pen.moveTo(margin.left, y(mark));
        pen.lineTo(width - margin.right, y(mark));
        pen.fillText(figureText(mark), margin.left - 6, y(mark) + 4);
    }
    pen.stroke();
    return {pen, x, y};
}

/**
 * @param {string} title
 * @param {string} key Of the choice.
 * @param {string} current
 * @param {string} [none] What to call the choice of no member, if that is one.
 */
function memberChoice(title, key, current, none) {
    const options = [...(none ? [""] : []), ...numberMembers()];
    return h("label", {class: "bar"}, title,
        h("select", {id: key, onchange: event => choose({[key]: event.target.value})},
            options.map(value => h("option", {value, selected: value === current}, value || String(none)))));
}

/** By default, the first two members that look like a place. */
function mapQuery() {
    const all = numberMembers();
    const first = Math.max(0, all.findIndex(member => /\.x$|\[0\]$/.test(member)));
    return {x: chosen("x") || all[first], y: chosen("y") || all[first + 1] || all[first], colour: chosen("colour"), filter: chosen("filter")};
}

/** @type {{id: string, x: number, y: number}[]} */
let drawnPoints = [];

/** @param {MouseEvent} event */
function chooseNearestPoint({offsetX, offsetY}) {
    const distances = drawnPoints.map(point => Math.hypot(point.x - offsetX, point.y - offsetY));
    const least = Math.min(...distances);
    if (least < 24) {
        location.assign(hashWith({id: drawnPoints[distances.indexOf(least)].id}));
    }
}

/** @param {{total: number, not_finite: number, ids: string[], axes: Axis[]}} map */
function mapCaption({total, not_finite: lost, ids, axes}) {
    return (ids.length < total - lost ? `Drawing ${countText(ids.length)} of ${countText(total)} entities.` : `${countText(total)} entities.`) +
        (lost > 0 ? ` ${countText(lost)} have a value that is not finite.` : "") +
        (axes[2] && ids.length > 0 ? ` Blue is ${figureText(axes[2].low)}, and orange ${figureText(axes[2].high)}.` : "") +
        " Click one to choose it.";
}

/** @type {View} */
const mapView = {
    title: "Map",
    load: async () => numberMembers().length > 0 && load("map", "map", mapQuery()),
    show() {
        if (numberMembers().length === 0) {
            return [h("p", {class: "dim"}, "No component has a number to draw.")];
        }
        const query = mapQuery();
        return [
            filterBox(),
            h("div", {class: "bar"}, memberChoice("Across", "x", query.x), memberChoice("Up", "y", query.y),
                button("Flip", "v", () => choose({down: chosen("down") ? "" : "1"}), {"aria-pressed": String(chosen("down") !== "")}),
                memberChoice("Colour", "colour", query.colour, "none")),
            answered("map", map => h("div", {id: "caption", class: "dim"}, mapCaption(map))),
            h("div", {class: "picture"}, h("canvas", {onclick: chooseNearestPoint, role: "img", "aria-label": `${query.y} against ${query.x}`})),
        ];
    },
    draw() {
        const canvas = document.querySelector("canvas");
        const {data} = answers.get("map") || {data: undefined};
        drawnPoints = [];
        if (!canvas || !data || data.ids.length === 0) {
            return clearCanvas(canvas);
        }
        /** @type {Axis[]} */
        const [across, up, shade] = data.axes;
        const {pen, x, y} = drawAxes(canvas, across, up, chosen("down") !== "");
        drawnPoints = data.ids.map((/** @type {string} */ id, /** @type {number} */ i) => ({id, x: x(across.values[i]), y: y(up.values[i])}));
        const size = drawnPoints.length > 2000 ? 3 : drawnPoints.length > 100 ? 5 : 8;
        pen.fillStyle = themeColour("--accent");
        drawnPoints.forEach((point, i) => {
            if (shade) {
                const share = (shade.values[i] - shade.low) / (shade.high - shade.low) || 0;
                pen.fillStyle = `rgb(${40 + 205 * share}, ${120 + 20 * share}, ${235 - 215 * share})`;
            }
            pen.fillRect(point.x - size / 2, point.y - size / 2, size, size);
        });
        const own = drawnPoints.find(point => point.id === chosen("id"));
        if (own) {
            pen.strokeStyle = themeColour("--text");
            pen.lineWidth = 2;
            pen.beginPath();
            pen.arc(own.x, own.y, 10, 0, 2 * Math.PI);
            pen.stroke();
        }
    },
};

/** @param {HTMLCanvasElement | null} canvas */
function clearCanvas(canvas) {
    if (canvas) {
        canvas.width = 0;
    }
}

/** @type {View} */
const plotView = {
    title: "Plot",
    load: () => load("plot", "plot", {filter: chosen("filter"), member: chosen("mean")}),
    show: () => [
        filterBox(),
        h("div", {class: "bar"}, memberChoice("The mean of", "mean", chosen("mean"), "(count the entities instead)")),
        answered("plot", ({samples}) => {
            const latest = samples[samples.length - 1][1];
            return h("div", {id: "caption", class: "dim"}, `Now ${latest === null ? "no entity has it" : figureText(latest)}. Across: the tick.`);
        }),
        h("div", {class: "picture"}, h("canvas", {role: "img", "aria-label": "The plot"})),
    ],
    draw() {
        const canvas = document.querySelector("canvas");
        const {data} = answers.get("plot") || {data: undefined};
        /** @type {number[][]} */
        const samples = data ? data.samples.filter((/** @type {unknown[]} */ sample) => !sample.includes(null)) : [];
        if (!canvas || samples.length === 0) {
            return clearCanvas(canvas);
        }
        const [across, up] = [0, 1].map(axis => samples.map(sample => sample[axis]))
            .map(values => ({low: Math.min(...values), high: Math.max(...values)}));
        const {pen, x, y} = drawAxes(canvas, across, up, false);
        pen.strokeStyle = pen.fillStyle = themeColour("--accent");
        pen.lineWidth = 2;
        pen.beginPath();
        samples.forEach(([tick, value]) => pen.lineTo(x(tick), y(value)));
        pen.stroke();
        const [tick, value] = samples[samples.length - 1];
        pen.fillRect(x(tick) - 3, y(value) - 3, 6, 6);
    },
};
