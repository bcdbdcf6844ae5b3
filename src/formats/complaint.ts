/** The code and the advice of the error for a file that cannot be read. */
export interface Complaint {
  code: string;
  next: string;
}
