export const CATEGORIES = ["what", "why", "where", "how"] as const;
export type Category = (typeof CATEGORIES)[number];

/** Where a template takes the element that it asks about. */
export const SUBJECT = "{subject}";

export interface Intent {
  /** For the twelve, SWE-QA's slug. */
  name: string;
  category: Category;
  title: string;
  /** What its questions are after. */
  asks: string;
  templates: string[];
  /** Further templates, which fit only one kind of subject. */
  ofTypes?: string[];
  ofFunctions?: string[];
}

/** The categories and intents are SWE-QA's. */
export const INTENTS: Intent[] = [
  {
    name: "architecture",
    category: "what",
    title: "Architecture exploration",
    asks: "which parts there are, and how they are arranged",
    templates: [
      "What parts work together around {subject}, and what is each responsible for?",
      "What does {subject} keep to itself, and what does it leave to the code that builds on it?",
    ],
    ofFunctions: ["What layers does a request pass on either side of {subject}, and where are their borders?"],
  },
  {
    name: "concept-defi",
    category: "what",
    title: "Concept or definition",
    asks: "what an element stands for, what it takes and what it gives",
    templates: [
      "What does {subject} promise its callers, in the usual case and at the edges?",
      "What must already hold when {subject} is used, and which code sees to that?",
    ],
    ofTypes: ["What states can {subject} be in, and what does each mean to the code around it?"],
  },
  {
    name: "rela-depend",
    category: "what",
    title: "Dependency tracing",
    asks: "what relies on what, and what a change would reach",
    templates: ["What does {subject} need from other modules, and what does it do with each?"],
    ofTypes: ["What behaviour do the types around {subject} inherit, and what do they replace?"],
    ofFunctions: ["What would stop working if {subject} gave another result, and through which callers?"],
  },
  {
    name: "design-rationale",
    category: "why",
    title: "Design rationale",
    asks: "why one design was taken and not another",
    templates: [
      "Why is {subject} kept apart from the code that uses it?",
      "Why does {subject} deal with failure as it does, given what its callers expect?",
    ],
    ofFunctions: ["Why does {subject} take its steps in this order, and not the obvious one?"],
  },
  {
    name: "purpose",
    category: "why",
    title: "Purpose exploration",
    asks: "what job an element is there to do",
    templates: [
      "Why does the project need {subject}, going by what its callers would have to do without it?",
      "Why does {subject} treat one case differently from the rest?",
    ],
    ofTypes: ["Why does {subject} keep the state that it keeps?"],
  },
  {
    name: "performance",
    category: "why",
    title: "Performance",
    asks: "what causes or saves time and memory",
    templates: ["Why does {subject} keep, put off or repeat some of its work?"],
    ofFunctions: [
      "Why does the work of {subject} grow with its input as it does?",
      "Why would calling {subject} very often be costly, or cheap?",
    ],
  },
  {
    name: "data-control-flow",
    category: "where",
    title: "Data or control flow",
    asks: "which places a value or the execution passes",
    templates: ["Where does an error that starts in {subject} end up?"],
    ofFunctions: [
      "Where does the input of {subject} come from, and where is it changed on its way?",
      "Where does control go once {subject} has made its decision?",
    ],
  },
  {
    name: "funct-loca",
    category: "where",
    title: "Feature location",
    asks: "which code brings about a behaviour",
    templates: [
      "Where is the behaviour that users see of {subject} really decided?",
      "Where would one have to edit to change what {subject} does by default?",
      "Where are the values checked that {subject} relies on?",
    ],
  },
  {
    name: "iden-loca",
    category: "where",
    title: "Identifier location",
    asks: "where a name is defined, set and used",
    templates: [
      "Where is the state that {subject} reads first set, and where is it set again?",
      "Where are the definitions that run when {subject} calls into other types?",
    ],
    ofTypes: ["Where is {subject} made or registered, and which code then uses it?"],
  },
  {
    name: "system-design",
    category: "how",
    title: "System design",
    asks: "how parts cooperate towards a goal",
    templates: [
      "How do {subject} and its callers share the work from start to end?",
      "How does the code around {subject} stay consistent when a step fails?",
      "How does a setting reach {subject}, and which source of it wins?",
    ],
  },
  {
    name: "algo-impl",
    category: "how",
    title: "Algorithm implementation",
    asks: "which steps a computation takes",
    templates: ["How does {subject} cope with input that is empty, nested or malformed?"],
    ofFunctions: [
      "How does {subject} get from its input to its result, with the helpers that it calls?",
      "How does {subject} choose among several candidates?",
    ],
  },
  {
    name: "api-framework",
    category: "how",
    title: "API or framework support",
    asks: "how to use or extend an interface",
    templates: [
      "How can a user replace what {subject} does, and what must the replacement keep to?",
      "How is {subject} reached from the public interface, and with which options?",
      "How would one add another variant beside those that {subject} supports?",
    ],
  },
];

/** By its slug or its title, however that is spelled. */
export function intentNamed(intents: Intent[], written: string): Intent | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/\bor\b|[^\p{L}\p{N}]/gu, "");
  return intents.find(({ name, title }) => plain(name) === plain(written) || plain(title) === plain(written));
}

/** By its first word, which is right for 98% of SWE-QA's questions. */
export function categoryOf(question: string): Category | null {
  const word = /\p{L}+/u.exec(question)?.[0].toLowerCase();
  return CATEGORIES.find((category) => category === word) ?? null;
}
