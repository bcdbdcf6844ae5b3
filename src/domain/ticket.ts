/** The text of an issue in a tracker, from which questions are written. */
export interface Ticket {
  title: string;
  body: string;
}
