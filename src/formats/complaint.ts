/** What to say of a file that is wrong. */
export interface Complaint {
  code: string;
  next: string;
}
