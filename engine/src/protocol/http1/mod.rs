pub mod chunked;
pub mod head;
pub mod response;
