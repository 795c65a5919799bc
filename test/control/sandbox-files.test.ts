import { NodeFileSystem } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, FileSystem, Layer, Stream } from "effect"
import { FetchHttpClient } from "effect/http"
import * as Node from "node:fs"
import { relative } from "node:path"
import { disk, sandbox, verdict } from "./sandbox-fixtures.ts"

const bytes = new Uint8Array([1])
const guarded = (policy, beneath) => Effect.provide(FileSystem.FileSystem, sandbox(policy, beneath))
const both = (...directories) => guarded({ read: directories, write: directories })

const snapshot = (path) => {
  const { ctimeMs, mode, nlink } = Node.lstatSync(path)
  const inside = Node.lstatSync(path).isDirectory() ? Node.readdirSync(path) : []
  return { ctimeMs, mode, nlink, inside: inside.map((name) => [name, snapshot(`${path}/${name}`)]) }
}

/** Method, the grant that it needs on the path, the entry that it acts on, and the call. */
const operations: ReadonlyArray<any> = [
  ...["access", "exists", "stat", "lstat", "realPath", "readFile", "readFileString"].map((method) => [
    method,
    "read",
    "file",
    (fs, path) => fs[method](path)
  ]),
  ["readLink", "read", "alias", (fs, path) => fs.readLink(path)],
  ["readDirectory", "read", "dir", (fs, path) => fs.readDirectory(path)],
  ["readDirectoryEntries", "read", "dir", (fs, path) => fs.readDirectoryEntries(path)],
  ["glob", "read", "dir", (fs, root) => fs.glob("*", { root })],
  ["stream", "read", "file", (fs, path) => Stream.runDrain(fs.stream(path))],
  ["watch", "read", "dir", (fs, path) => watching(fs, path)],
  ["open", "read", "file", (fs, path) => fs.open(path)],
  ...["r+", "w", "w+", "a", "a+"].map((flag) => ["open", "write", "file", (fs, path) => fs.open(path, { flag })]),
  ["chmod", "write", "file", (fs, path) => fs.chmod(path, 0o600)],
  ["chown", "write", "file", (fs, path) => fs.chown(path, process.getuid(), process.getgid())],
  ["utimes", "write", "file", (fs, path) => fs.utimes(path, 1, 1)],
  ["truncate", "write", "file", (fs, path) => fs.truncate(path)],
  ["remove", "write", "file", (fs, path) => fs.remove(path)],
  ["writeFile", "write", "new", (fs, path) => fs.writeFile(path, bytes)],
  ["writeFileString", "write", "new", (fs, path) => fs.writeFileString(path, "x")],
  ["sink", "write", "new", (fs, path) => Stream.run(Stream.make(bytes), fs.sink(path))],
  ["makeDirectory", "write", "new/er", (fs, path) => fs.makeDirectory(path, { recursive: true })],
  ...["makeTempDirectory", "makeTempDirectoryScoped", "makeTempFile", "makeTempFileScoped"].map((method) => [
    method,
    "write",
    "dir",
    (fs, directory) => fs[method]({ directory, prefix: "a-" })
  ]),
  ...Object.entries({ copy: "read", copyFile: "read", link: "read", symlink: "read", rename: "write" }).flatMap(
    ([method, grant]) => [
      [method, grant, "file", (fs, path, box) => fs[method](path, `${box}/made`)],
      [method, "write", "new", (fs, path, box) => fs[method](`${box}/file`, path)]
    ]
  )
]

const watching = (fs, path) => {
  const ready = Deferred.makeUnsafe()
  const events = fs.watch(path, { onReady: () => Deferred.doneUnsafe(ready, Effect.void) })
  return Effect.raceFirst(Stream.runDrain(events), Deferred.await(ready))
}

describe("every operation", () => {
  it.effect("is in this table", () =>
    Effect.gen(function* () {
      const real = yield* Effect.provide(FileSystem.FileSystem, NodeFileSystem.layer)
      const methods = Object.keys(real).filter((key) => typeof real[key] === "function")
      expect(new Set(operations.map(([method]) => method))).toEqual(new Set(methods))
    })
  )

  for (const [method, grant, entry, run] of operations) {
    it.live(`${method} needs ${grant} on its ${entry}, by any spelling`, () =>
      Effect.gen(function* () {
        const { box, out, root } = yield* disk
        const fs = yield* both(box)
        const before = [snapshot(out), snapshot(`${box}-other`)]
        const ways = [out, relative(".", out), `${box}/../out`, `${box}-other`, `${box}/exit`, `${box}/deep/..`]
        for (const way of ways) expect([way, yield* verdict(run(fs, `${way}/${entry}`, box))]).toEqual([way, grant])
        expect([snapshot(out), snapshot(`${box}-other`)]).toEqual(before)

        const lacking = yield* guarded({ read: [root], write: [root], [grant]: [] })
        expect(yield* verdict(run(lacking, `${box}/${entry}`, box))).toBe(grant)
        expect(yield* verdict(run(fs, `${box}/${entry}`, box))).toBe("ok")
      })
    )
  }

  it.effect("that the sandbox does not know is not passed on", () =>
    Effect.gen(function* () {
      const later = Layer.succeed(FileSystem.FileSystem, { ...FileSystem.makeNoop({}), shred: () => Effect.void })
      expect(yield* guarded({}, Layer.merge(later, FetchHttpClient.layer))).not.toHaveProperty("shred")
    })
  )
})

const scenario = (name, body) =>
  it.live(name, () =>
    Effect.gen(function* () {
      const paths = yield* disk
      yield* body(yield* both(paths.box), paths)
    })
  )

describe("links", () => {
  scenario("do not lead out, even dangling", function* (fs, { box, out }) {
    expect(yield* fs.readFileString(`${box}/alias`)).toBe("box")
    expect(yield* verdict(fs.readFile(`${box}/leak`))).toBe("read")
    for (const link of [`${box}/leak`, `${box}/dangling`]) {
      expect(yield* verdict(fs.writeFileString(link, "x"))).toBe("write")
      expect(yield* verdict(fs.copyFile(`${box}/file`, link))).toBe("write")
      expect(yield* verdict(fs.link(link, `${box}/hard`))).toBe("read")
    }
    expect(yield* verdict(fs.remove(`${box}/exit/`, { recursive: true }))).toBe("write")
    expect(Node.readdirSync(out)).toEqual(["alias", "dir", "file"])
  })

  scenario("can themselves be seen, moved and removed", function* (fs, { box, out }) {
    expect(yield* fs.readLink(`${box}/leak`)).toBe("../out/file")
    yield* fs.rename(`${box}/leak`, `${box}/moved`)
    yield* fs.remove(box, { recursive: true })
    expect([Node.existsSync(box), Node.existsSync(`${out}/file`)]).toEqual([false, true])
  })

  scenario("are not followed by a listing or a glob", function* (fs, { box, out }) {
    Node.writeFileSync(`${box}/dir/mine`, "")
    Node.writeFileSync(`${out}/dir/theirs`, "")
    const names = ["alias", "dangling", "deep", "dir", "dir/mine", "exit", "file", "leak"]
    expect((yield* fs.readDirectory(box, { recursive: true })).sort()).toEqual(names)
    expect(yield* fs.glob("**/{mine,theirs}", { root: box })).toEqual(["dir/mine"])
    // Effect itself refuses a pattern with "..", as a defect.
    expect(String(yield* Effect.exit(fs.glob("../out/*", { root: box })))).toContain("must be relative")
    for (const pattern of [`${out}/*`, "exit/*", "deep/theirs"]) {
      expect([pattern, yield* verdict(fs.glob(pattern, { root: box }))]).toEqual([pattern, "read"])
    }
  })

  scenario("in a copy's destination do not lead out", function* (fs, { box }) {
    Node.mkdirSync(`${box}/dir/exit`)
    Node.writeFileSync(`${box}/dir/exit/planted`, "")
    expect(yield* verdict(fs.copy(`${box}/dir`, box, { overwrite: true }))).toBe("write")
    yield* fs.copy(`${box}/dir`, `${box}/twin`)
    expect(Node.existsSync(`${box}/twin/exit/planted`)).toBe(true)
  })

  scenario("are not followed by a watcher", function* (fs, { box, out }) {
    const ready = Deferred.makeUnsafe()
    const events = fs.watch(box, { recursive: true, onReady: () => Deferred.doneUnsafe(ready, Effect.void) })
    const seen = yield* Effect.forkChild(Stream.runCollect(Stream.takeUntil(events, ({ path }) => path === "mine")))
    yield* Deferred.await(ready)
    Node.writeFileSync(`${out}/theirs`, "")
    Node.writeFileSync(`${box}/mine`, "")
    expect((yield* Fiber.join(seen)).filter(({ path }) => path.includes("theirs"))).toEqual([])
  })

  scenario("in a circle are an error", function* (fs, { box }) {
    Node.symlinkSync("circle", `${box}/circle`)
    expect(yield* verdict(fs.readFile(`${box}/circle`))).toMatch("Too many symbolic links")
  })

  scenario("put in a granted directory's place do not move the grant", function* (_, { box, out }) {
    const fs = yield* guarded({ read: [out], write: [`${box}/dir`] })
    yield* fs.remove(`${box}/dir`)
    yield* fs.symlink(out, `${box}/dir`)
    expect(yield* verdict(fs.writeFileString(`${box}/dir/file`, "x"))).toBe("write")
  })
})

describe("grants", () => {
  scenario("may be relative, or name a link", function* (_, { box, out }) {
    const fs = yield* both(relative(".", `${box}/exit`))
    expect(yield* fs.readFileString(`${box}/exit/file`)).toBe("out")
    expect(yield* fs.readFileString(`${out}/file`)).toBe("out")
    expect(yield* verdict(fs.readFile(`${box}/file`))).toBe("read")
  })

  scenario("may be created, renamed into place and flushed", function* (_, { root }) {
    const fs = yield* both(`${root}/result`, `${root}/result.staging`)
    expect(yield* fs.exists(`${root}/result`)).toBe(false)
    yield* fs.makeDirectory(`${root}/result.staging`)
    yield* fs.writeFileString(`${root}/result.staging/a`, "a")
    yield* fs.rename(`${root}/result.staging`, `${root}/result`)
    yield* (yield* fs.open(root)).sync
    expect(yield* fs.readFileString(`${root}/result/a`)).toBe("a")
    expect(yield* verdict(fs.readDirectory(root))).toBe("read")
    expect(yield* verdict(fs.open(`${root}/out`))).toBe("read")
  })

  scenario("beneath a file do not open that file", function* (_, { out }) {
    expect(yield* verdict((yield* both(`${out}/file/x`)).open(`${out}/file`))).toBe("read")
  })

  scenario("to write do not let a file be read, or made readable", function* (_, { box, out }) {
    const fs = yield* guarded({ read: [box, `${out}/shown/sub`], write: [box, out] })
    expect(yield* verdict(fs.rename(`${out}/dir`, `${out}/shown`))).toBe("read")
    expect(yield* verdict(fs.open(`${out}/file`, { flag: "a+" }))).toBe("read")
    expect(yield* verdict(fs.rename(`${out}/file`, `${box}/taken`))).toBe("read")
    expect(yield* verdict(fs.rename(`${out}/file`, `${out}/renamed`))).toBe("ok")
  })

  scenario("to read do not let a file be hard-linked and so written", function* (_, { box, out }) {
    const fs = yield* guarded({ read: [box, out], write: [box] })
    expect(yield* verdict(fs.link(`${out}/file`, `${box}/hard`))).toBe("write")
  })

  scenario("are not left on the way to a path inside", function* (fs, { box, root }) {
    expect(yield* verdict(fs.makeDirectory(`${root}/stray/../box/new`, { recursive: true }))).toBe("write")
    expect(Node.existsSync(`${root}/stray`)).toBe(false)
    expect(yield* fs.readFileString(`${box}/dir/../file`)).toBe("box")
  })

  scenario("hold temporary files", function* (fs, { box: directory }) {
    const escapes = [
      undefined,
      { directory, prefix: "../x" },
      { directory, prefix: "." },
      { directory, suffix: "/../../../x" }
    ]
    for (const options of escapes) expect(yield* verdict(fs.makeTempFile(options))).toBe("write")
  })

  scenario("leave other failures as they are", function* (fs, { box, out }) {
    expect((yield* Effect.flip(fs.readFile(`${box}/absent`))).reason._tag).toBe("NotFound")
    expect((yield* Effect.flip(fs.readFile(`${box}/\0`))).reason._tag).toBe("BadArgument")
    expect((yield* Effect.flip(fs.readFile(`${out}/absent`))).reason._tag).toBe("PermissionDenied")
  })
})
