import { StringDecoder } from "node:string_decoder";

type Stream = "stdout" | "stderr";

/** Passes a command's output on in whole lines, so that no character, secret or JSON value is split. */
export class OutputLines {
  private readonly streams = {
    stdout: { decoder: new StringDecoder(), rest: "" },
    stderr: { decoder: new StringDecoder(), rest: "" },
  };

  /** `onLines` gets one or more lines at a time, with their line ends. */
  constructor(private readonly onLines: (stream: Stream, text: string) => void) {}

  readonly add = (name: Stream, chunk: Buffer): void => {
    const stream = this.streams[name];
    const text = stream.decoder.write(chunk);
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) this.onLines(name, stream.rest + text.slice(0, end));
    stream.rest = (end > 0 ? "" : stream.rest) + text.slice(end);
  };

  end(): void {
    for (const name of ["stdout", "stderr"] as const) {
      const text = this.streams[name].rest + this.streams[name].decoder.end();
      this.streams[name].rest = "";
      if (text) this.onLines(name, text);
    }
  }
}
