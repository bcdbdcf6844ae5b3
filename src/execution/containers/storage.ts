import { hashData } from "../../common/hash.ts";
import type { Engine } from "../sandboxes/containers/engine.ts";
import { IN_CONTAINER } from "./layout.ts";

/** Each cache of the host has a volume and images of its own in the engine, under this name. */
export const storageNameOf = (cache: string) => `repotrial-${hashData(cache).slice(0, 12)}`;

/** What one cache keeps in an engine. */
export class EngineStorage {
  private readonly name: string;

  constructor(
    private readonly engine: Engine,
    cache: string,
  ) {
    this.name = storageNameOf(cache);
  }

  /** Equal for two clients of one engine, and empty if the engine keeps nothing for this cache. */
  async identity(): Promise<string> {
    const images = await this.images();
    if (images.length === 0) return "";
    const ids = await this.engine.ask(["image", "inspect", "--format={{.Id}}", ...images]);
    return ids.replaceAll("sha256:", "").split("\n").sort().join();
  }

  /** The volume is measured from inside, since the engine may run on another machine. Without an image that gives 0. */
  async volumeBytes(): Promise<number> {
    const [image] = await this.images();
    if (!image || !(await this.hasVolume())) return 0;
    const { cache } = IN_CONTAINER;
    const flags = ["--rm", "--pull=never", "--network=none", `--volume=${this.name}:${cache}:ro`, "--entrypoint=du"];
    return Number.parseInt(await this.engine.ask(["run", ...flags, image, "-sk", cache]), 10) * 1024;
  }

  /** The size of the largest image. They share nearly all their layers. */
  async imageBytes(): Promise<number> {
    const images = await this.images();
    if (images.length === 0) return 0;
    const sizes = await this.engine.ask(["image", "inspect", "--format={{.Size}}", ...images]);
    return Math.max(...sizes.split("\n").map(Number));
  }

  async removeVolume(): Promise<void> {
    if (await this.hasVolume()) await this.engine.ask(["volume", "rm", this.name]);
  }

  async removeImages(): Promise<void> {
    for (const image of await this.images()) await this.engine.ask(["image", "rm", image]);
  }

  private async hasVolume(): Promise<boolean> {
    return (await this.engine.ask(["volume", "ls", "--quiet"])).split("\n").includes(this.name);
  }

  private async images(): Promise<string[]> {
    const listed = await this.engine.ask(["images", "--format={{.Repository}}:{{.Tag}}"]);
    return listed.split("\n").filter((image) => image.startsWith(`localhost/${this.name}:`));
  }
}
