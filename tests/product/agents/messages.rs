//! What each kind of message list gives a reader, and in which order. Readers fold all that they
//! get into a hash.

use super::xmml::{BRUTE, Xmml, discrete, spatial, variables};
use super::{MIX, agents, column, mix, with_snapshots};

const AGENTS: u32 = 1100;
const BOUNDS: [(f64, f64); 3] = [(-3.0, 17.0), (0.0, 8.0), (0.0, 1.0)];
const BINS: [i32; 3] = [40, 16, 2];
const WIDTH: i32 = 7;

/// Some lie beyond the bounds, or exactly on them.
fn position(id: u32) -> [f32; 3] {
    [0, 1, 2].map(|axis| {
        let steps = 4 * (BINS[axis] as u32 + 6);
        BOUNDS[axis].0 as f32 + (mix(id, axis as u32 + 10) % steps) as f32 / 8.0 - 1.5
    })
}

fn bin(position: [f32; 3]) -> [i32; 3] {
    [0, 1, 2].map(|axis| ((position[axis] - BOUNDS[axis].0 as f32) * 2.0).floor() as i32)
}

fn wrap(bin: [i32; 3], bins: [i32; 3]) -> [i32; 3] {
    [0, 1, 2].map(|axis| {
        if bin[axis] < 0 {
            bins[axis] - 1
        } else if bin[axis] >= bins[axis] {
            0
        } else {
            bin[axis]
        }
    })
}

fn near(id: u32, bins: [i32; 3], posters: &[u32]) -> u32 {
    let [x, y, z] = bin(position(id));
    let homes: Vec<_> = posters.iter().map(|&other| wrap(bin(position(other)), bins)).collect();
    let offsets = (0..if bins[2] == 1 { 9 } else { 27 })
        .map(|at| wrap([x + at % 3 - 1, y + at / 3 % 3 - 1, z + at / 9 - 1], bins));
    offsets.fold(0, |hash, bin| {
        posters
            .iter()
            .zip(&homes)
            .filter(|pair| *pair.1 == bin)
            .fold(hash, |hash, (&other, _)| mix(hash, other))
    })
}

fn around(x: i32, y: i32, radius: i32) -> u32 {
    let offsets = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
    let cells = offsets.filter(|&offset| offset != (0, 0) || radius == 0);
    cells.fold(0, |hash, (dx, dy)| {
        mix(hash, ((y + dy).rem_euclid(WIDTH) * WIDTH + (x + dx).rem_euclid(WIDTH)) as u32)
    })
}

#[test]
fn every_kind_of_list_gives_its_messages_in_a_fixed_order() {
    let graph = format!(
        "<gpu:graphs><gpu:staticGraph><gpu:name>roads</gpu:name><gpu:loadFromFile><gpu:json>roads.json</gpu:json></gpu:loadFromFile>\
         <gpu:vertex><variables>{}</variables><gpu:bufferSize>4</gpu:bufferSize></gpu:vertex>\
         <gpu:edge><variables>{}</variables><gpu:bufferSize>5</gpu:bufferSize></gpu:edge></gpu:staticGraph></gpu:graphs>",
        variables("unsigned int id, short lanes[2]=9"),
        variables("unsigned int id, unsigned int source, unsigned int destination, double toll=2"),
    );
    let on_edges = "<gpu:partitioningGraphEdge><gpu:environmentGraph>roads</gpu:environmentGraph><gpu:messageEdgeID>road</gpu:messageEdgeID></gpu:partitioningGraphEdge>";
    let walker = [
        "read_space in:space",
        "read_plane in:plane",
        "read_all in:all",
        "read_some in:all",
        "read_road in:road",
        "read_ground in:ground",
        "read_spot in:spot",
        "post_space out:space",
        "post_plane maybe:plane",
        "post_all out:all",
        "post_road out:road",
    ];
    let memory = "int id, float x, float y, float z, uint space, uint plane, uint all, uint some, uint road, uint ground, uint spot";
    let scratch = (Xmml::default().environment(&graph))
        .agent(&format!("walker continuous {AGENTS} default"), memory, &walker)
        .agent("tile discrete 49 default", "uint ground", &["look in:ground", "post_ground out:ground", "post_spot out:spot"])
        .message("space", "int id, float x, float y, float z", &spatial(0.5, BOUNDS), AGENTS)
        .message("plane", "double x, double y, double z, int id", &spatial(0.5, [BOUNDS[0], BOUNDS[1], (0.0, 0.5)]), AGENTS)
        .message("all", "int id, char pad, double more, short last", BRUTE, AGENTS)
        .message("road", "int id, unsigned int road", on_edges, AGENTS)
        .message("ground", "int id", &discrete(2), 49)
        .message("spot", "int id", &discrete(0), 49)
        .with(&format!(
            r#"{MIX}
#if defined(xmachine_message_space_partitioningSpatial) && defined(xmachine_message_all_partitioningNone) && \
    defined(xmachine_message_road_partitioningGraphEdge) && defined(xmachine_message_spot_partitioningDiscrete) && \
    defined(_DOUBLE_SUPPORT_REQUIRED_) && !defined(xmachine_message_all_partitioningSpatial)
typedef xmachine_memory_walker Walker;
#endif
#define FOLD(M, hash, first, next) for (auto* m = get_first_##M##_message first; m; m = get_next_##M##_message next) hash = mix(hash, m->id)
#define CELL ((blockIdx.y * blockDim.y + threadIdx.y) * gridDim.x * blockDim.x + __mul24(blockIdx.x, blockDim.x) + threadIdx.x)
#define AGENT __FLAME_GPU_FUNC__ int
AGENT post_space(Walker* w, xmachine_message_space_list* list) {{ add_space_message(list, w->id, w->x, w->y, w->z); }}
AGENT post_plane(Walker* w, xmachine_message_plane_list* list) {{ if (w->id % 3) add_plane_message(list, w->x, w->y, w->z, w->id); }}
AGENT post_all(Walker* w, xmachine_message_all_list* list) {{ add_all_message(list, w->id, 1, 2, 3); }}
AGENT post_road(Walker* w, xmachine_message_road_list* list) {{ add_road_message(list, w->id, mix(w->id, 3) % 4); }}
AGENT post_ground(xmachine_memory_tile*, xmachine_message_ground_list* list) {{ add_ground_message<DISCRETE_2D>(list, CELL); }}
AGENT post_spot(xmachine_memory_tile*, xmachine_message_spot_list* list) {{ add_spot_message<DISCRETE_2D>(list, CELL); }}
AGENT read_space(Walker* w, xmachine_message_space_list* list, xmachine_message_space_PBM* bins) {{
    FOLD(space, w->space, (list, bins, w->x, w->y, w->z), (m, list, bins));
}}
AGENT read_plane(Walker* w, xmachine_message_plane_list* list, xmachine_message_plane_PBM* bins) {{
    FOLD(plane, w->plane, (list, bins, w->x, w->y, w->z), (m, list, bins));
}}
AGENT read_all(Walker* w, xmachine_message_all_list* list) {{ FOLD(all, w->all, (list), (m, list)); }}
AGENT read_some(Walker* w, xmachine_message_all_list* list) {{
    for (int pass = 0; pass < 2; ++pass) {{
        for (auto* m = get_first_all_message(list); m && m->id != w->id; m = get_next_all_message(m, list)) w->some = mix(w->some, m->id++);
    }}
}}
AGENT read_road(Walker* w, xmachine_message_road_list* list, xmachine_message_road_bounds* bounds) {{
    const unsigned vertex = w->id % 4, edge = get_staticGraph_roads_vertex_first_edge_index(vertex);
    w->road = 1000 * get_staticGraph_roads_vertex_num_edges(vertex) + 100 * get_staticGraph_roads_vertex_lanes(vertex, 1) +
              10 * get_staticGraph_roads_edge_id(edge) + unsigned(get_staticGraph_roads_edge_toll(edge));
    FOLD(road, w->road, (list, bounds, w->id % 7), (m, list, bounds));
}}
AGENT read_ground(Walker* w, xmachine_message_ground_list* list) {{
    FOLD(ground, w->ground, <CONTINUOUS>(list, w->id % 23 - 8, w->id / 50 - 8), <CONTINUOUS>(m, list));
}}
AGENT read_spot(Walker* w, xmachine_message_spot_list* list) {{
    FOLD(spot, w->spot, <CONTINUOUS>(list, w->id % d_message_spot_width, 3), <CONTINUOUS>(m, list));
}}
AGENT look(xmachine_memory_tile* tile, xmachine_message_ground_list* list) {{
    FOLD(ground, tile->ground, <DISCRETE_2D>(list, 0, 0), <DISCRETE_2D>(m, list));
}}"#
        ));
    scratch.write(
        "roads.json",
        r#"{"vertices": [{"id": 2, "lanes": [1, 2]}, {"id": 0}, {"id": 1, "lanes": [3, 4]}], "edges": [{"id": 0, "source": 2, "destination": 0},
            {"id": 1, "source": 0, "destination": 1, "toll": 7.5}, {"id": 2, "source": 2, "destination": 1}, {"id": 3, "source": 0, "destination": 2}]}"#,
    );
    let walkers = (0..AGENTS).map(|id| {
        let [x, y, z] = position(id);
        format!("<xagent><name>walker</name><id>{id}</id><x>{x}</x><y>{y}</y><z>{z}</z></xagent>\n")
    });
    scratch.write(
        "0.xml",
        format!(
            "<states>{}{}</states>",
            walkers.collect::<String>(),
            "<xagent><name>tile</name></xagent>".repeat(49)
        ),
    );

    // The layers are derived: every reader is declared before its poster.
    with_snapshots(&scratch, "model.xml --state 0.xml --steps 1");
    let all: Vec<_> = (0..AGENTS).collect();
    let some: Vec<_> = all.iter().copied().filter(|id| id % 3 != 0).collect();
    let road = |id: u32| {
        let start = [2917, 402, 2202, 902][id as usize % 4];
        (0..AGENTS).filter(|&other| mix(other, 3) % 4 == id % 7).fold(start, mix)
    };
    let truths: [(&str, &dyn Fn(u32) -> u32); 7] = [
        ("space", &|id| near(id, BINS, &all)),
        ("plane", &|id| near(id, [BINS[0], BINS[1], 1], &some)),
        ("all", &|_| (0..AGENTS).fold(0, mix)),
        ("some", &|id| (0..id).chain(0..id).fold(0, mix)),
        ("road", &road),
        ("ground", &|id| around(id as i32 % 23 - 8, id as i32 / 50 - 8, 2)),
        ("spot", &|id| around(id as i32 % WIDTH, 3, 0)),
    ];
    let snapshots = ["cpu/1.csv", "gpu/1.csv"].map(|file| (file, agents(&scratch, file, "walker")));
    for (name, truth) in truths {
        let truth: Vec<_> = (0..AGENTS).map(truth).collect();
        snapshots
            .iter()
            .for_each(|(file, walkers)| assert_eq!(column::<u32>(walkers, name), truth, "{name} in {file}"));
    }
    for (file, _) in snapshots {
        let truth: Vec<_> = (0..49).map(|cell| around(cell % WIDTH, cell / WIDTH, 2)).collect();
        assert_eq!(column::<u32>(&agents(&scratch, file, "tile"), "ground"), truth, "{file}");
    }
}
