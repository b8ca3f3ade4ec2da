// The workloads of docs/performance.md, for the C++ peers.
#pragma once
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

constexpr int WARMUP = 10, WIDTH = 1280, HEIGHT = 720;

inline double now_ms() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// `times` has one entry a frame, warm-up included.
inline double quantile(std::vector<double> times, double q) {
    std::sort(times.begin() + WARMUP, times.end());
    return times[WARMUP + size_t((times.size() - WARMUP) * q)];
}

struct Lcg {
    uint32_t s;
    uint32_t next() { return s = s * 1664525u + 1013904223u; }
    int below(int n) { return int(uint64_t(next()) * n >> 32); }
    double signed_unit() { return (next() >> 8) / 8388608.0 - 1.0; }
};

// One frame's edits, made before the clock starts. `all` has none: it turns every node.
struct Edits {
    std::vector<int> turn;
    std::vector<std::pair<int, int>> reparent, respawn;  // (node, new parent)
};

struct Workload {
    std::map<std::string, std::string> arg;
    int nodes;
    std::vector<int> parent, children;
    std::vector<std::array<float, 3>> offset;
    std::array<std::array<float, 4>, 256> rotation;  // x, y, z, w
    Lcg rng{3};
    double started, setup_ms = 0;
    std::vector<double> times;

    Workload(int argc, char** argv) {
        for (int i = 1; i + 1 < argc; i += 2) arg[argv[i] + 2] = argv[i + 1];
        nodes = std::stoi(arg.at("nodes"));
        parent.resize(nodes), children.resize(nodes), offset.resize(nodes);
        std::vector<int> depth(nodes);
        Lcg tree{1}, place{2};
        const std::string shape = arg.at("shape");
        for (int i = 1; i < nodes; i++) {
            int p = shape == "formation" ? (i - 1) / 10
                  : shape == "binary"    ? (i - 1) / 2
                  : shape == "flat"      ? 0
                  : shape == "chains"    ? ((i - 1) % 100 ? i - 1 : 0)
                  : shape == "deep"      ? i - 1
                  : shape == "random"    ? tree.below(i)
                                         : throw std::invalid_argument(shape);
            parent[i] = p, children[p]++, depth[i] = depth[p] + 1;
            double spread = depth[i] <= 6 ? 96.0 / (1 << depth[i]) : 1.0;
            for (float& v : offset[i]) v = float(place.signed_unit() * spread);
        }
        for (int k = 0; k < 256; k++) {
            double a = 2 * M_PI * k / 256, half = 0.125 * std::sin(a), s = std::sin(half) / std::sqrt(2.0);
            rotation[k] = {float(std::cos(a) * s), float(s), float(std::sin(a) * s), float(std::cos(half))};
        }
        started = now_ms();
    }

    double eye_z() { return arg["view"] == "close" ? -10 : 200; }

    std::pair<int, int> relink(int i) {
        int p = rng.below(i);
        children[parent[i]]--, children[p]++, parent[i] = p;
        return {i, p};
    }

    Edits edits() {
        Edits e;
        const std::string motion = arg.at("motion");
        if (motion == "root") e.turn.push_back(0);
        if (motion == "sparse")
            for (int k = 0; k < nodes / 100; k++) e.turn.push_back(1 + rng.below(nodes - 1));
        if (motion == "churn") {
            for (int k = 0; k < nodes / 1000; k++) e.reparent.push_back(relink(1 + rng.below(nodes - 1)));
            for (int k = 0; k < nodes / 1000; k++) {
                int i = 1 + rng.below(nodes - 1);
                while (children[i]) i++;
                e.respawn.push_back(relink(i));
            }
        }
        return e;
    }

    // Times frame(f, edits) for every frame. Call it once the scene is built and updated.
    template <class F>
    void measure(F frame) {
        setup_ms = now_ms() - started;
        for (int f = 1; f <= WARMUP + std::stoi(arg.at("frames")); f++) {
            Edits e = edits();
            double start = now_ms();
            frame(f, e);
            times.push_back(now_ms() - start);
        }
    }

    // `extra`: more JSON members, each with a leading comma.
    void report(const char* peer, const std::string& version, double checksum, double basis, const std::string& extra = "") {
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        std::printf(R"({"peer":"%s","version":"%s",)", peer, version.c_str());
        for (auto key : {"variant", "job", "shape", "motion", "view"}) std::printf(R"("%s":"%s",)", key, arg[key].c_str());
        std::printf(R"("nodes":%d,"frames":%s,"median_ms":%.4f,"p95_ms":%.4f,"setup_ms":%.1f,"peak_rss_mb":%.1f,)"
                    R"("checksum":%.3f,"checksum_basis":%.3f%s})" "\n",
                    nodes, arg["frames"].c_str(), quantile(times, 0.5), quantile(times, 0.95), setup_ms,
                    usage.ru_maxrss / 1024.0, checksum, basis, extra.c_str());
        std::fflush(stdout);
    }

    // Writes RGBA rows, bottom row first as OpenGL reads them, to the --image path as a PPM.
    void save_image(const std::vector<uint8_t>& rgba) {
        FILE* file = std::fopen(arg["image"].c_str(), "wb");
        if (!file) throw std::runtime_error("cannot write --image");
        std::fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
        for (int y = HEIGHT - 1; y >= 0; y--)
            for (int x = 0; x < WIDTH; x++) std::fwrite(&rgba[4 * (y * WIDTH + x)], 1, 3, file);
        std::fclose(file);
    }
};
