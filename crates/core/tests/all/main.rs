mod agent;
mod checkpoint;
mod invariants;
mod planner;
mod recall;
mod savings;
mod validity;
