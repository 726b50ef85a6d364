pub mod certificates;
pub mod proxy;
pub mod tls;
