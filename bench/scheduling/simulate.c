/* Plays jobs on a model of a cluster, in which the coordinator's own code places every task.
 *
 * It reads the JSON that model.py describes, and writes how long each job took. As on a real cluster, each job gives a
 * node two tasks a thread, and the node runs those of the lowest rank first. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/placement.h"

enum { TASKS_FOR_A_THREAD = 2, LOCAL = 0, PEER, ORIGIN, SOURCES };
static const double TICK = 0.25; /* how often a coordinator with nothing to hear offers its tasks again */

typedef struct job {
    double arrival, seconds;
    int first, count, left; /* shards */
    ort_placer *placer;
    uint16_t *given; /* to each node, and not yet ended */
} job;

typedef struct task {
    double key; /* its rank while it waits, and its end while it runs */
    job *job;
    uint64_t shard;
    uint32_t node;
} task;

typedef struct node {
    ort_buffer waiting; /* a heap of tasks */
    ort_buffer uses;    /* of shards, in order; those before `forgotten` no longer count */
    size_t forgotten;
    int running, held;
    double sends_until, receives_until;
} node;

static struct {
    int node_count, threads, cache, cores, preloaded;
    double compute, link, origin, latency, overhead, hop;
    ort_policy policy;
    ort_holdings table;
    ort_node_facts *facts;
    node *nodes;
    job *jobs;
    size_t job_count, arrived, oldest;
    ort_buffer running; /* a heap of tasks */
    double now, origin_until, *cores_until;
    json_int_t from[SOURCES];
} world;

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "simulate: %s\n", message);
    exit(1);
}

static void need(bool holds, const char *otherwise) {
    if (!holds) fail(otherwise);
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    need(memory, "out of memory");
    return memory;
}

static void push(ort_buffer *heap, task added) {
    need(ort_buffer_extend(heap, sizeof added), "out of memory");
    task *items = (task *)heap->bytes;
    size_t at = heap->size / sizeof added - 1;
    for (; at && items[(at - 1) / 2].key > added.key; at = (at - 1) / 2) items[at] = items[(at - 1) / 2];
    items[at] = added;
}

static task pop(ort_buffer *heap) {
    task *items = (task *)heap->bytes, first = items[0];
    size_t count = (heap->size -= sizeof first) / sizeof first, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; items[at] = items[child], at = child) {
        child += child + 1 < count && items[child + 1].key < items[child].key;
        if (items[child].key >= items[count].key) break;
    }
    items[at] = items[count];
    return first;
}

static ort_holding holding_of(uint64_t shard, uint32_t where) {
    size_t probe = 0;
    for (const ort_holding *found; (found = ort_holdings_next(&world.table, shard, &probe));)
        if (found->node == where) return *found;
    return (ort_holding){shard, .node = where};
}

static void count_use(uint64_t shard, uint32_t where, int change) {
    ort_holding holding = holding_of(shard, where);
    world.nodes[where].held -= (int)holding.bytes;
    holding.uses += (uint32_t)change;
    holding.bytes = holding.uses > 0;
    world.nodes[where].held += (int)holding.bytes;
    need(ort_holdings_set(&world.table, holding), "out of memory");
}

/* A shard goes when its last use is forgotten, so the least recently used goes first. */
static void use(uint64_t shard, uint32_t where) {
    node *user = &world.nodes[where];
    ort_buffer_add_u64(&user->uses, shard);
    need(!user->uses.failed, "out of memory");
    count_use(shard, where, 1);
    while (user->held > world.cache) count_use(((uint64_t *)user->uses.bytes)[user->forgotten++], where, -1);
}

/* Links, the origin and cores each serve one task after another. */
static double reserve(double *until, double from, double seconds) { return *until = fmax(*until, from) + seconds; }

static double compute(double from) {
    double *first = world.cores_until;
    for (int i = 1; i < world.cores; i++)
        if (world.cores_until[i] < *first) first = &world.cores_until[i];
    return world.cores ? reserve(first, from, world.compute) : from + world.compute;
}

/* Fetching overlaps with computing. */
static double end_of(task started) {
    double from = world.now + world.overhead;
    const ort_holding *peer = ort_holdings_next(&world.table, started.shard, &(size_t){0});
    int source = holding_of(started.shard, started.node).bytes ? LOCAL : peer ? PEER : ORIGIN;
    world.from[source]++;
    if (source == LOCAL) return compute(from);
    from += peer ? world.hop : world.latency;
    double sent = peer ? reserve(&world.nodes[peer->node].sends_until, from, world.link)
                       : reserve(&world.origin_until, from, world.origin);
    return fmax(fmax(sent, reserve(&world.nodes[started.node].receives_until, from, world.link)), compute(from));
}

static void start_tasks(uint32_t where) {
    for (node *at = &world.nodes[where]; at->waiting.size && at->running < world.threads; at->running++) {
        task started = pop(&at->waiting);
        started.key = end_of(started);
        use(started.shard, where);
        push(&world.running, started);
    }
}

static bool offer(job *of, uint32_t where) {
    if (of->given[where] >= TASKS_FOR_A_THREAD * world.threads) return false;
    uint32_t number = ort_placer_next(of->placer, where, of->given[where], world.now);
    if (number == ORTHANT_NOBODY) return false;
    double rank = ort_job_rank(&world.policy, of->arrival, (uint64_t)of->count);
    push(&world.nodes[where].waiting, (task){rank, of, (uint64_t)of->first + number + 1, where});
    of->given[where]++;
    start_tasks(where);
    return true;
}

static void deal(job *of) {
    for (bool has_dealt = true; has_dealt && of->placer && ort_placer_bytes_waiting(of->placer);) {
        has_dealt = false;
        for (int where = 0; where < world.node_count; where++) has_dealt |= offer(of, (uint32_t)where);
    }
}

static void arrive(job *added) {
    ort_placement_demand *demands = zeroed((size_t)added->count, sizeof *demands);
    for (int i = 0; i < added->count; i++)
        demands[i] = (ort_placement_demand){(uint64_t)added->first + (uint64_t)i + 1, 1};
    added->left = added->count;
    added->given = zeroed((size_t)world.node_count, sizeof *added->given);
    added->placer = ort_placer_make(&world.policy, &world.table, demands, (size_t)added->count);
    need(added->placer && ort_placer_arrange(added->placer, world.facts, (size_t)world.node_count), "out of memory");
    free(demands);
    deal(added);
}

static void finish(task ended) {
    job *of = ended.job;
    world.nodes[ended.node].running--;
    of->given[ended.node]--;
    start_tasks(ended.node);
    offer(of, ended.node);
    if (--of->left) return;
    of->seconds = world.now - of->arrival;
    ort_placer_free(of->placer);
    free(of->given);
    of->placer = NULL;
    while (world.oldest < world.arrived && !world.jobs[world.oldest].left) world.oldest++;
}

static void play(void) {
    for (double tick = 0; world.oldest < world.job_count;) {
        double arrival = world.arrived < world.job_count ? world.jobs[world.arrived].arrival : INFINITY,
               end = world.running.size ? ((task *)world.running.bytes)->key : INFINITY;
        if (world.oldest == world.arrived) tick = arrival + TICK;
        world.now = fmin(fmin(arrival, end), tick);
        if (world.now == end) {
            finish(pop(&world.running));
        } else if (world.now == arrival) {
            arrive(&world.jobs[world.arrived++]);
        } else {
            for (size_t i = world.oldest; i < world.arrived; i++) deal(&world.jobs[i]);
            tick += TICK;
        }
    }
}

static void read_policy(json_t *policy) {
    world.policy = ort_usual_policy;
    if (json_is_null(policy)) return;
    int locality = 0, shortest_first = 0, hot_uses = 0;
    json_error_t problem;
    need(!json_unpack_ex(policy, &problem, JSON_STRICT, "{sisFsbsi}", "locality", &locality, "delay",
                         &world.policy.delay, "shortest_first", &shortest_first, "hot_uses", &hot_uses),
         problem.text);
    world.policy = (ort_policy){(ort_locality)locality, world.policy.delay, shortest_first, (uint32_t)hot_uses};
}

static void read_world(json_t *input) {
    json_error_t problem;
    json_t *policy = NULL, *jobs = NULL;
    need(!json_unpack_ex(input, &problem, JSON_STRICT, "{s{sisisisisisFsFsFsFsFsF}soso}", "cluster", "nodes",
                         &world.node_count, "threads", &world.threads, "cache", &world.cache, "cores", &world.cores,
                         "preloaded", &world.preloaded, "compute", &world.compute, "link", &world.link, "origin",
                         &world.origin, "latency", &world.latency, "hop", &world.hop, "overhead", &world.overhead,
                         "policy", &policy, "jobs", &jobs),
         problem.text);
    need(world.node_count >= 0 && world.threads > 0, "a node needs threads");
    read_policy(policy);
    world.jobs = zeroed(world.job_count = json_array_size(jobs), sizeof *world.jobs);
    for (size_t i = 0; i < world.job_count; i++) {
        job *added = &world.jobs[i];
        need(!json_unpack(json_array_get(jobs, i), "[Fii]", &added->arrival, &added->first, &added->count) &&
                 added->count > 0 && (!i || added->arrival >= added[-1].arrival),
             "jobs are [arrival, first shard, shards], in the order of their arrival");
    }
}

/* Shards lie as evenly as at their homes, which take a hash for each node to find. The lowest are the last to go. */
static void build_cluster(void) {
    uint32_t count = (uint32_t)world.node_count;
    if (!count) fail("a cluster needs nodes");
    world.nodes = zeroed(count, sizeof *world.nodes);
    world.facts = zeroed(count, sizeof *world.facts);
    world.cores_until = zeroed((size_t)world.cores, sizeof *world.cores_until);
    for (uint32_t i = 0; i < count; i++) world.facts[i] = (ort_node_facts){ort_hash_mix(2, i), (unsigned)world.threads};
    for (uint64_t shard = (uint64_t)world.preloaded; shard; shard--)
        use(shard, (uint32_t)(ort_hash_mix(ort_hash_mix(3, shard), shard) % count));
}

int main(void) {
    json_error_t problem;
    json_t *input = json_loadf(stdin, 0, &problem), *seconds = json_array();
    need(input, problem.text);
    read_world(input);
    json_decref(input);
    build_cluster();
    play();
    for (size_t i = 0; i < world.job_count; i++) json_array_append_new(seconds, json_real(world.jobs[i].seconds));
    json_t *output = json_pack("{sosIsIsI}", "seconds", seconds, "local", world.from[LOCAL], "peer", world.from[PEER],
                               "origin", world.from[ORIGIN]);
    need(json_dumpf(output, stdout, 0) == 0, "cannot write the output");
    json_decref(output);
    return 0;
}
