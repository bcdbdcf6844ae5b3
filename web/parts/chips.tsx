export function Chips({ names, isFlag = false }: { names: string[]; isFlag?: boolean }) {
  return (
    <>
      {names.map((name) => (
        <span key={name} class={isFlag ? "chip flag" : "chip"}>
          {isFlag && "⚑ "}
          {name}
        </span>
      ))}
    </>
  );
}
