/** An issue of a tracker, as far as its questions go. */
export interface Ticket {
  title: string;
  body: string;
}
