/** A name that other code can use. */
export interface Definition {
  name: string;
  /** The class, interface or object that holds it; empty at the top of a module. */
  owner: string;
  /** Its declaration on one line, without a body or a value. */
  signature: string;
  parameters: string[];
  /** In a language whose compiler checks them: the types that a use of it must fit. */
  shape?: string;
}
