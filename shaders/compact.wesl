// Stream compaction: lists the rows of a draw list whose bits are set in a mask, and rewrites the indirect draws to match.
//
// Rows keep their order, by a prefix sum in two levels. Atomic appends would let depth ties fall differently in each frame.

// Up to 32 rows that are consecutive in the list, and whose bits lie in one word of a row mask.
struct RowSegment {
    // The index of that word, with `NEVER_CULLED` for rows that no mask removes.
    word: u32,
    rows: u32,
}

// The segments of one indirect draw.
struct DrawRange {
    draw: u32,
    first_segment: u32,
    end_segment: u32,
    // The cost of one instance, where that of the whole list is `COST_SCALE`.
    instance_cost: f32,
}

struct DrawIndexedIndirect {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

struct Survivors {
    // For an indirect dispatch with a thread for each row.
    workgroup_counts: array<u32, 3>,
    count: u32,
    cost: atomic<u32>,
}

const NEVER_CULLED = 1u << 31u;
const GROUP_SEGMENTS = 32u;
const WORKGROUP_SIZE = 256u;

// It ends with an empty segment, whose offset is the total.
@group(0) @binding(0) var<storage> segments: array<RowSegment>;
@group(0) @binding(1) var<storage> row_mask: array<u32>;
// For each segment, from the start of its group.
@group(0) @binding(2) var<storage, read_write> segment_offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> group_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> rows: array<u32>;
@group(0) @binding(5) var<storage, read_write> survivors: Survivors;
@group(0) @binding(6) var<storage> draw_ranges: array<DrawRange>;
@group(0) @binding(7) var<storage, read_write> draws: array<DrawIndexedIndirect>;

fn filter_rows(segment: RowSegment) -> u32 {
    return segment.rows & select(row_mask[segment.word & ~NEVER_CULLED], ~0u, segment.word >= NEVER_CULLED);
}

fn get_offset(segment: u32) -> u32 {
    return group_offsets[segment / GROUP_SEGMENTS] + segment_offsets[segment];
}

// A thread for each group. It leaves the group's row count in `group_offsets`.
@compute @workgroup_size(WORKGROUP_SIZE)
fn count_groups(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&group_offsets) {
        return;
    }
    var count = 0u;
    let end = min((id.x + 1u) * GROUP_SEGMENTS, arrayLength(&segments));
    for (var index = id.x * GROUP_SEGMENTS; index < end; index++) {
        segment_offsets[index] = count;
        count += countOneBits(filter_rows(segments[index]));
    }
    group_offsets[id.x] = count;
}

var<workgroup> chunk_counts: array<u32, WORKGROUP_SIZE>;

// One workgroup turns those counts into offsets, each thread for a chunk of groups.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scan_groups(@builtin(local_invocation_index) thread: u32) {
    let chunk_len = (arrayLength(&group_offsets) + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
    let first = thread * chunk_len;
    let end = min(first + chunk_len, arrayLength(&group_offsets));
    var count = 0u;
    for (var group = first; group < end; group++) {
        count += group_offsets[group];
    }
    chunk_counts[thread] = count;
    workgroupBarrier();

    var offset = 0u;
    for (var chunk = 0u; chunk < thread; chunk++) {
        offset += chunk_counts[chunk];
    }
    for (var group = first; group < end; group++) {
        let group_count = group_offsets[group];
        group_offsets[group] = offset;
        offset += group_count;
    }
    if thread == WORKGROUP_SIZE - 1u {
        survivors.workgroup_counts = array((offset + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE, 1u, 1u);
        survivors.count = offset;
        atomicStore(&survivors.cost, 0u);
    }
}

// A thread for each segment, and for each draw.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&segments) {
        let segment = segments[id.x];
        var offset = get_offset(id.x);
        for (var bits = filter_rows(segment); bits != 0u; bits &= bits - 1u) {
            rows[offset] = 32u * (segment.word & ~NEVER_CULLED) + firstTrailingBit(bits);
            offset++;
        }
    }
    if id.x < arrayLength(&draw_ranges) {
        let range = draw_ranges[id.x];
        let first = get_offset(range.first_segment);
        let count = get_offset(range.end_segment) - first;
        draws[range.draw].first_instance = first;
        draws[range.draw].instance_count = count;
        atomicAdd(&survivors.cost, u32(f32(count) * range.instance_cost));
    }
}
